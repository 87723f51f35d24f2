#include <filesystem>

#include "base/atomic_file.h"
#include "memory_file.h"
#include "symbols/symbol_file.h"

namespace {

constexpr std::string_view kText = R"(FILE 0 a.c
INLINE_ORIGIN 0 inner
FUNC 10 20 0 outer
INLINE 0 3 0 0 14 8
INLINE 1 4 0 0 16 2
10 20 9 0
PUBLIC 40 0 exported
STACK CFI INIT 10 20 .cfa: $esp 4 + .ra: .cfa -4 + ^
STACK WIN 4 18 8 0 0 0 0 0 0 1 $eip $esp ^ =
)";

struct ScratchFolder {
  ScratchFolder() { mkdtemp(path.data()); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "faultwake-XXXXXX";
};

}  // namespace

// The input is damage to a kept index, as triples of position and byte: a random file would never
// get past the header.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fwk;
  static const fuzz::MemoryFile text(as_bytes(kText));
  static const ScratchFolder cache;
  ByteReader damage({data, size});
  const auto depth =
      damage.u8() % 2 == 0 ? symbols::IndexDepth::kRecords : symbols::IndexDepth::kLines;
  const std::string path = symbols::index_path(cache.path, *stamp_of(text.path()), depth);
  std::filesystem::remove(path);
  if (!symbols::SymbolFile::open(text.path(), cache.path, depth)) std::abort();

  std::string index = *read_file(path);
  while (!damage.at_end()) {
    const size_t position = damage.u16() % index.size();
    index[position] = static_cast<char>(damage.u8());
  }
  if (!write_file(path, as_bytes(index), Durability::kCached)) std::abort();
  const auto file = symbols::SymbolFile::open(text.path(), cache.path, depth);
  for (uint64_t address = 0; address < 0x50; address += 2) {
    (*file)->prefetch(std::array{stack::ModuleOffset{address}});
    (*file)->lookup(stack::ModuleOffset{address});
    (*file)->unwind_rules(stack::ModuleOffset{address}, stack::Cpu::kX86);
  }
  return 0;
}

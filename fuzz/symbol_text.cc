#include "memory_file.h"
#include "symbols/symbol_file.h"

// Any text can be indexed at both depths, and asked about any address.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fwk;
  const fuzz::MemoryFile text({data, size});
  for (const auto depth : {symbols::IndexDepth::kRecords, symbols::IndexDepth::kLines}) {
    const auto file = symbols::SymbolFile::open(text.path(), "", depth);
    if (!file) return 0;
    for (uint64_t address = 1; address != 0; address = address < 64 ? address + 3 : address * 4) {
      const stack::ModuleOffset offset{address};
      (*file)->lookup(offset);
      (*file)->code_range(offset);
      (*file)->unwind_rules(offset, stack::Cpu::kX86);
    }
  }
  return 0;
}

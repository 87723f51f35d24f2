#include "cfi/expression.h"
#include "cfi/row.h"
#include "cfi/table.h"

namespace {

struct Echo final : fwk::cfi::Machine {
  std::optional<uint64_t> read_register(uint64_t number) const override { return number; }
  std::optional<uint64_t> read_memory(uint64_t address, unsigned /*size*/) const override {
    return ~address;
  }
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fwk::cfi;
  const fwk::Bytes bytes(data, size);
  for (const Layout layout : {Layout{8, std::endian::little}, Layout{4, std::endian::big}}) {
    for (const Flavor flavor : {Flavor::kEhFrame, Flavor::kDebugFrame}) {
      FdeReader reader(bytes, 0, layout, flavor);
      while (const std::optional<Fde> fde = reader.next()) {
        for (RowReader rows(*fde); rows.next();) {
          if (!fde->covers(rows.start()) || rows.end() <= rows.start()) __builtin_trap();
        }
      }
    }
    find_fde(Range(0, bytes), 0, size, layout);
    evaluate(bytes, Echo(), layout, size);
  }
  return 0;
}

#include "debuginfo/pe/coff.h"

#include "base/text.h"

namespace fwk::debuginfo::pe {
namespace {

std::pair<stack::Cpu, std::string_view> processor_of(uint16_t machine) {
  using enum stack::Cpu;
  switch (machine) {
    case 0x014c: return {kX86, "x86"};
    case 0x8664: return {kAmd64, "x86_64"};
    case 0x01c4: return {kArm, "arm"};
    case 0xaa64: return {kArm64, "arm64"};
    default: return {kUnknown, "unknown"};
  }
}

}  // namespace

void set_machine(Object& object, uint16_t machine) {
  Identity& identity = object.identity;
  identity.os = "windows";
  std::tie(identity.cpu, identity.arch) = processor_of(machine);
  object.layout = {stack::facts_of(identity.cpu).word_size, std::endian::little};
}

Symbol undecorated(uint64_t offset, std::string_view name, stack::Cpu cpu) {
  Symbol symbol{.offset = offset, .name = name};
  if (cpu != stack::Cpu::kX86 || name.starts_with('?')) return symbol;
  if (!take_prefix(symbol.name, "_")) take_prefix(symbol.name, "@");
  const size_t at = symbol.name.rfind('@');
  if (at == std::string_view::npos) return symbol;
  if (const auto size = parse_integer<uint32_t>(symbol.name.substr(at + 1))) {
    // `@f` takes its first two words in registers.
    symbol.parameter_size = name.starts_with('@') ? std::max(*size, 8U) - 8 : *size;
    symbol.name = symbol.name.substr(0, symbol.name.find('@'));
  }
  return symbol;
}

}  // namespace fwk::debuginfo::pe

#include "cfi/operation.h"

namespace fwk::cfi {

Operation read_operation(ByteReader& reader, Layout layout) {
  const auto with = [](Op op, auto operand) {
    return Operation{op, static_cast<uint64_t>(operand)};
  };
  const auto signed_operand = [&] { return static_cast<uint64_t>(reader.sleb128()); };
  const uint8_t code = reader.u8();
  if (code >= 0x30 && code < 0x50) return with(Op::kConstant, code - 0x30);
  if (code >= 0x50 && code < 0x70) return {Op::kRegister, 0, code - 0x50U};
  if (code >= 0x70 && code < 0x90) return {Op::kRegister, signed_operand(), code - 0x70U};
  switch (code) {
    case 0x03: return with(Op::kConstant, reader.word(layout.address_size));
    case 0x06: return with(Op::kLoad, layout.address_size);
    case 0x08: return with(Op::kConstant, reader.u8());
    case 0x09: return with(Op::kConstant, int64_t{reader.read<int8_t>()});
    case 0x0a: return with(Op::kConstant, reader.u16());
    case 0x0b: return with(Op::kConstant, reader.read<int16_t>());
    case 0x0c: return with(Op::kConstant, reader.u32());
    case 0x0d: return with(Op::kConstant, reader.read<int32_t>());
    case 0x0e:
    case 0x0f: return with(Op::kConstant, reader.u64());
    case 0x10: return with(Op::kConstant, reader.uleb128());
    case 0x11: return with(Op::kConstant, reader.sleb128());
    case 0x15: return with(Op::kPick, reader.u8());
    case 0x23: return with(Op::kPlusConstant, reader.uleb128());
    case 0x28:
    case 0x2f: return with(Op{code}, reader.read<int16_t>());
    case 0x90: return {Op::kRegister, 0, reader.uleb128()};
    case 0x92: {
      const uint64_t number = reader.uleb128();
      return {Op::kRegister, signed_operand(), number};
    }
    case 0x94: return with(Op::kLoad, reader.u8());
    default: return {Op{code}};
  }
}

}  // namespace fwk::cfi

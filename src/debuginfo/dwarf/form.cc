#include "debuginfo/dwarf/form.h"

namespace fwk::debuginfo::dwarf {

Form Form::from_code(uint64_t code, Encoding encoding) {
  using enum Meaning;
  const uint8_t offset = encoding.offset_size;
  // NOLINTBEGIN(bugprone-branch-clone): one line for each form reads best.
  switch (code) {
    case 0x01: return {kAddress, encoding.address_size};  // addr
    case 0x03: return {kOther, kBlock2};
    case 0x04: return {kOther, kBlock4};
    case 0x05: return {kNumber, 2};  // data2
    case 0x06: return {kNumber, 4};  // data4
    case 0x07: return {kNumber, 8};  // data8
    case 0x08: return {kTextInPlace, kString};
    case 0x09: return {kOther, kBlock};
    case 0x0a: return {kOther, kBlock1};
    case 0x0b: return {kNumber, 1};      // data1
    case 0x0c: return {kNumber, 1};      // flag
    case 0x0d: return {kNumber, kSleb};  // sdata
    case 0x0e: return {kText, offset};   // strp
    case 0x0f: return {kNumber, kUleb};  // udata
    case 0x10: return {kFileReference, encoding.version == 2 ? encoding.address_size : offset};
    case 0x11: return {kUnitReference, 1};
    case 0x12: return {kUnitReference, 2};
    case 0x13: return {kUnitReference, 4};
    case 0x14: return {kUnitReference, 8};
    case 0x15: return {kUnitReference, kUleb};
    case 0x16: return {kOther, kIndirect};
    case 0x17: return {kNumber, offset};  // sec_offset
    case 0x18: return {kOther, kBlock};   // exprloc
    case 0x19: return {kOther, 0};        // flag_present
    case 0x1a: return {kTextIndex, kUleb};
    case 0x1b: return {kAddressIndex, kUleb};
    case 0x1c: return {kSupplementReference, 4};
    case 0x1d: return {kSupplementText, offset};
    case 0x1e: return {kOther, 16};  // data16
    case 0x1f: return {kLineText, offset};
    case 0x20: return {kOther, 8};  // ref_sig8
    case kImplicitConstantCode: return {kNumber, 0};
    case 0x22: return {kListIndex, kUleb};  // loclistx
    case 0x23: return {kListIndex, kUleb};  // rnglistx
    case 0x24: return {kSupplementReference, 8};
    case 0x25 ... 0x28: return {kTextIndex, static_cast<uint8_t>(code - 0x24)};
    case 0x29 ... 0x2c: return {kAddressIndex, static_cast<uint8_t>(code - 0x28)};
    // GNU's forms for split DWARF and for dwz, from before DWARF 5.
    case 0x1f01: return {kAddressIndex, kUleb};
    case 0x1f02: return {kTextIndex, kUleb};
    case 0x1f20: return {kSupplementReference, offset};
    case 0x1f21: return {kSupplementText, offset};
    default: return {};
  }
  // NOLINTEND(bugprone-branch-clone)
}

Value read_rare_value(ByteReader& reader, Form form, Encoding encoding) {
  const size_t position = reader.position();
  switch (form.size) {
    case Form::kUleb: return {form.meaning, reader.uleb128()};
    case Form::kSleb: return {form.meaning, static_cast<uint64_t>(reader.sleb128())};
    case 3: {
      const uint32_t first = reader.u8();
      const uint32_t rest = reader.u16();
      return {form.meaning,
              reader.order() == std::endian::big ? first << 16 | rest : rest << 8 | first};
    }
    case Form::kIndirect: {
      const Form actual = Form::from_code(reader.uleb128(), encoding);
      if (actual.size != Form::kIndirect) return read_value(reader, actual, encoding);
      reader.fail();
      break;
    }
    case Form::kString: reader.c_string(); break;
    case Form::kBlock: reader.skip(reader.uleb128()); break;
    case Form::kBlock1: reader.skip(reader.u8()); break;
    case Form::kBlock2: reader.skip(reader.u16()); break;
    case Form::kBlock4: reader.skip(reader.u32()); break;
    case Form::kUnknown: reader.fail(); break;
    default: reader.skip(form.size);
  }
  return {form.meaning, position};
}

}  // namespace fwk::debuginfo::dwarf

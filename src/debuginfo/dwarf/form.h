#pragma once

#include <compare>
#include <cstdint>

#include "base/bytes.h"

namespace fwk::debuginfo::dwarf {

/// What decides the sizes of a unit's fields.
struct Encoding {
  uint16_t version = 0;
  uint8_t address_size = 0;
  uint8_t offset_size = 0;

  auto operator<=>(const Encoding&) const = default;
};

/// Reads the length that opens a unit or table, and sets `offset_size` by its form.
inline uint64_t read_initial_length(ByteReader& reader, Encoding& encoding) {
  const uint32_t length = reader.u32();
  encoding.offset_size = length == UINT32_MAX ? 8 : 4;
  return length == UINT32_MAX ? reader.u64() : length;
}

/// What a value's number means. The many forms of DWARF come down to these.
enum class Meaning : uint8_t {
  kAbsent,
  kNumber,  ///< A constant, or an offset into a section that the attribute implies.
  kAddress,
  kAddressIndex,
  kListIndex,
  kTextInPlace,  ///< The position of the text in the reader.
  kText,
  kLineText,
  kTextIndex,
  kSupplementText,
  kUnitReference,
  kFileReference,
  kSupplementReference,
  kOther,
};

struct Value {
  Meaning meaning = Meaning::kAbsent;
  uint64_t number = 0;

  explicit operator bool() const { return meaning != Meaning::kAbsent; }
};

/// How a value is stored.
struct Form {
  /// Where `size` is one of these, the value itself tells its size.
  enum Variable : uint8_t {
    kUleb = 0x80,
    kSleb,
    kString,
    kBlock,
    kBlock1,
    kBlock2,
    kBlock4,
    kIndirect,
    kUnknown,
  };
  static constexpr uint64_t kImplicitConstantCode = 0x21;

  /// Decodes a DW_FORM_* code.
  static Form from_code(uint64_t code, Encoding encoding);
  bool has_fixed_size() const { return size < kUleb; }

  Meaning meaning = Meaning::kOther;
  uint8_t size = kUnknown;
};

Value read_rare_value(ByteReader& reader, Form form, Encoding encoding);

/// Fails the reader on a form that it does not know.
inline Value read_value(ByteReader& reader, Form form, Encoding encoding) {
  switch (form.size) {
    case 0: return {form.meaning, 0};
    case 1: return {form.meaning, reader.u8()};
    case 2: return {form.meaning, reader.u16()};
    case 4: return {form.meaning, reader.u32()};
    case 8: return {form.meaning, reader.u64()};
    default: return read_rare_value(reader, form, encoding);
  }
}

}  // namespace fwk::debuginfo::dwarf

#include "debuginfo/dwarf/abbreviations.h"

#include <algorithm>

namespace fwk::debuginfo::dwarf {
namespace {

Attribute attribute_of(uint64_t code) {
  using enum Attribute;
  switch (code) {
    case 0x03: return kName;
    case 0x10: return kLineTable;
    case 0x11: return kLowPc;
    case 0x12: return kHighPc;
    case 0x1b: return kCompilationFolder;
    case 0x31:
    case 0x47: return kOrigin;
    case 0x55: return kRanges;
    case 0x58: return kCallFile;
    case 0x59: return kCallLine;
    case 0x72: return kTextOffsetsBase;
    case 0x74: return kRangeListsBase;
    // The second code of each pair is a vendor's, from before the standard had the first.
    case 0x6e:
    case 0x2007: return kLinkageName;
    case 0x73:
    case 0x2133: return kAddressBase;
    case 0x76:
    case 0x2130: return kSplitName;
    case 0x2131: return kSplitId;
    case 0x2132: return kSplitRangesBase;
    default: return kIgnored;
  }
}

Role role_of(uint64_t tag, bool has_code) {
  switch (tag) {
    case 0x02:  // class, enumeration (Rust's have methods), structure, union
    case 0x04:
    case 0x13:
    case 0x17: return Role::kType;
    case 0x1d: return Role::kInlinedCall;
    case 0x2e: return has_code ? Role::kFunction : Role::kDeclaration;
    case 0x39: return Role::kNamespace;
    default: return Role::kNone;
  }
}

}  // namespace

Abbreviations::Abbreviations(ByteReader& reader, Encoding encoding) {
  while (const uint64_t code = reader.uleb128()) {
    const uint64_t tag = reader.uleb128();
    Abbreviation entry{.code = code,
                       .has_children = reader.u8() != 0,
                       .first_field = static_cast<uint32_t>(fields_.size())};
    bool has_code = false;
    while (true) {
      const uint64_t name = reader.uleb128();
      const uint64_t form = reader.uleb128();
      if (name == 0 && form == 0) break;
      const Field field{
          attribute_of(name), Form::from_code(form, encoding),
          static_cast<uint32_t>(form == Form::kImplicitConstantCode ? reader.sleb128() : 0)};
      has_code |= field.attribute == Attribute::kLowPc || field.attribute == Attribute::kRanges;
      entry.has_fixed_size &= field.form.has_fixed_size();
      entry.skip_size += field.form.size;
      fields_.push_back(field);
      if (++entry.field_count == UINT8_MAX) reader.fail();
    }
    entry.role = role_of(tag, has_code);
    if (reader.ok()) table_.push_back(entry);
  }
  if (!std::ranges::is_sorted(table_, {}, &Abbreviation::code)) {
    std::ranges::stable_sort(table_, {}, &Abbreviation::code);
  }
}

const Abbreviation* Abbreviations::search(uint64_t code) const {
  const auto found = std::ranges::lower_bound(table_, code, {}, &Abbreviation::code);
  return found != table_.end() && found->code == code ? &*found : nullptr;
}

bool Abbreviations::refers_across_units() const {
  return std::ranges::any_of(fields_, [](const Field& field) {
    return field.attribute == Attribute::kOrigin &&
           (field.form.meaning == Meaning::kFileReference || field.form.size == Form::kIndirect);
  });
}

}  // namespace fwk::debuginfo::dwarf

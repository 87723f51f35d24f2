#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "debuginfo/dwarf/form.h"

namespace fwk::debuginfo::dwarf {

/// The attributes that conversion reads. Those that mean the same to it share a name.
enum class Attribute : uint8_t {
  kName,
  kLinkageName,
  kLowPc,
  kHighPc,
  kRanges,
  kOrigin,  ///< The entry that this one completes: its abstract origin, or its specification.
  kCallFile,
  kCallLine,
  kLineTable,
  kCompilationFolder,
  kTextOffsetsBase,
  kAddressBase,
  kRangeListsBase,
  kSplitRangesBase,
  kSplitName,
  kSplitId,
  kIgnored,
};

/// What conversion takes an entry for.
enum class Role : uint8_t {
  kNone,
  kNamespace,
  kType,
  kDeclaration,  ///< A function with no code of its own.
  kFunction,
  kInlinedCall,
};

struct Field {
  Attribute attribute;
  Form form;
  /// For a value that the abbreviation holds itself.
  uint32_t implicit_constant;
};

/// The layout that a kind of entry has.
struct Abbreviation {
  uint64_t code = 0;
  Role role = Role::kNone;
  bool has_children = false;
  /// True if `skip_size` is the size of all its fields.
  bool has_fixed_size = true;
  uint8_t field_count = 0;
  uint32_t skip_size = 0;
  uint32_t first_field = 0;
};

class Abbreviations {
 public:
  /// Reads one table, and leaves the reader after it.
  Abbreviations(ByteReader& reader, Encoding encoding);

  /// Null for a code that the table lacks.
  const Abbreviation* find(uint64_t code) const {
    // Compilers number them from one.
    if (code - 1 < table_.size() && table_[code - 1].code == code) return &table_[code - 1];
    return search(code);
  }

  std::span<const Field> fields(const Abbreviation& abbreviation) const {
    return {fields_.data() + abbreviation.first_field, abbreviation.field_count};
  }

  /// True if a function's name may lie in another unit of the same file.
  bool refers_across_units() const;

 private:
  const Abbreviation* search(uint64_t code) const;

  std::vector<Abbreviation> table_;
  std::vector<Field> fields_;
};

}  // namespace fwk::debuginfo::dwarf

#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "debuginfo/dwarf/abbreviations.h"
#include "debuginfo/model/span.h"

namespace fwk::debuginfo::dwarf {

class DwarfFile;

/// The sections that a unit draws on.
struct Sections {
  Bytes info;
  Bytes abbrev;
  Bytes line;
  Bytes str;
  Bytes line_str;
  Bytes str_offsets;
  Bytes addr;
  Bytes ranges;
  Bytes rnglists;
};

/// The attributes of one debugging information entry.
class Entry {
 public:
  Value& operator[](Attribute name) { return values_[static_cast<size_t>(name)]; }
  Value operator[](Attribute name) const { return values_[static_cast<size_t>(name)]; }

 private:
  std::array<Value, static_cast<size_t>(Attribute::kIgnored) + 1> values_;
};

/// An entry that has a role. A unit's nodes are in the order of its entries.
struct Node {
  static constexpr uint32_t kNoParent = UINT32_MAX;

  /// Of the entry, from the unit's start.
  uint32_t offset;
  /// The nearest node that encloses it.
  uint32_t parent;
  /// The first node after those inside it.
  uint32_t end;
  Role role;
};

class Unit {
 public:
  /// Reads the header and the root entry of `bytes`, which must outlive the unit, as `skeleton`
  /// must if this is its split half. Gives nothing if they are damaged.
  static std::optional<Unit> open(const DwarfFile& file, const Sections& sections, Bytes bytes,
                                  const Unit* skeleton = nullptr);

  const DwarfFile& file() const { return *file_; }
  const Sections& sections() const { return sections_; }
  Encoding encoding() const { return encoding_; }
  const Entry& root() const { return root_; }
  bool holds_only_types() const { return holds_only_types_; }
  /// What ties a skeleton to its split half.
  std::optional<uint64_t> split_id() const { return split_id_; }

  /// Goes through every entry once, to find the nodes. False if it met damage on the way.
  bool read_nodes();
  const std::vector<Node>& nodes() const { return nodes_; }
  /// Null if no node is at that offset.
  const Node* node_at(uint64_t offset) const;

  Entry entry_at(uint64_t offset) const;

  /// Empty if the value is not text, or its text can't be reached.
  std::string_view text(Value value) const;

  /// The stated addresses of an entry's code, in place of what `spans` held.
  void read_ranges(const Entry& entry, std::vector<Span>& spans) const;

 private:
  Unit() = default;

  ByteReader reader_at(Bytes section, uint64_t offset) const;
  bool read_header(ByteReader& reader);
  bool read_entry(ByteReader& reader, Entry& entry) const;
  uint64_t address(Value value) const;
  void read_old_range_list(uint64_t offset, std::vector<Span>& spans) const;
  void read_range_list(Value list, std::vector<Span>& spans) const;

  const DwarfFile* file_ = nullptr;
  Sections sections_;
  Bytes bytes_;
  std::endian order_ = std::endian::little;
  Encoding encoding_;
  std::shared_ptr<const Abbreviations> abbreviations_;
  size_t root_offset_ = 0;
  Entry root_;
  bool holds_only_types_ = false;
  std::optional<uint64_t> split_id_;
  uint64_t base_address_ = 0;
  uint64_t address_base_ = 0;
  uint64_t text_offsets_base_ = 0;
  uint64_t ranges_base_ = 0;
  std::vector<Node> nodes_;
};

/// Removes the first unit from `info` and gives it. Gives nothing if its length is not valid.
Bytes take_unit(Bytes& info, std::endian order);

}  // namespace fwk::debuginfo::dwarf

#include "debuginfo/dwarf/unit.h"

#include "debuginfo/dwarf/dwarf_file.h"

namespace fwk::debuginfo::dwarf {
namespace {

/// DW_UT_*
enum UnitType : uint8_t {
  kCompileUnit = 1,
  kTypeUnit = 2,
  kSkeletonUnit = 4,
  kSplitCompileUnit = 5,
  kSplitTypeUnit = 6,
};

}  // namespace

Bytes take_unit(Bytes& info, std::endian order) {
  ByteReader reader(info, order);
  Encoding encoding;
  reader.skip(read_initial_length(reader, encoding));
  if (!reader.ok()) return {};
  const Bytes unit = info.first(reader.position());
  info = info.subspan(unit.size());
  return unit;
}

std::optional<Unit> Unit::open(const DwarfFile& file, const Sections& sections, Bytes bytes,
                               const Unit* skeleton) {
  Unit unit;
  unit.file_ = &file;
  unit.sections_ = sections;
  unit.bytes_ = bytes;
  unit.order_ = file.object().layout.order;
  ByteReader reader(bytes, unit.order_);
  if (bytes.size() > UINT32_MAX || !unit.read_header(reader)) return std::nullopt;
  unit.root_offset_ = reader.position();
  if (!unit.read_entry(reader, unit.root_)) return std::nullopt;

  const Entry& root = unit.root_;
  if (root[Attribute::kSplitId]) unit.split_id_ = root[Attribute::kSplitId].number;
  if (skeleton == nullptr) {
    unit.address_base_ = root[Attribute::kAddressBase].number;
    unit.text_offsets_base_ = root[Attribute::kTextOffsetsBase].number;
    unit.ranges_base_ = root[Attribute::kRangeListsBase].number;
    unit.base_address_ = unit.address(root[Attribute::kLowPc]);
    return unit;
  }
  // What needs relocation stays with the skeleton.
  unit.sections_.addr = skeleton->sections_.addr;
  unit.sections_.ranges = skeleton->sections_.ranges;
  unit.address_base_ = skeleton->address_base_;
  unit.base_address_ = skeleton->base_address_;
  if (unit.encoding_.version < 5) {
    unit.ranges_base_ = skeleton->root_[Attribute::kSplitRangesBase].number;
  } else {  // its tables begin just after their sections' headers
    unit.text_offsets_base_ = 2 * unit.encoding_.offset_size;
    unit.ranges_base_ = 2 * unit.encoding_.offset_size + 4;
  }
  return unit;
}

bool Unit::read_header(ByteReader& reader) {
  read_initial_length(reader, encoding_);
  encoding_.version = reader.u16();
  const bool is_modern = encoding_.version >= 5;
  const uint8_t type = is_modern ? reader.u8() : uint8_t{kCompileUnit};
  if (is_modern) encoding_.address_size = reader.u8();
  const uint64_t abbreviations_offset = reader.word(encoding_.offset_size);
  if (!is_modern) encoding_.address_size = reader.u8();
  if (type == kSkeletonUnit || type == kSplitCompileUnit) split_id_ = reader.u64();
  holds_only_types_ = type == kTypeUnit || type == kSplitTypeUnit;
  if (holds_only_types_) reader.skip(8 + encoding_.offset_size);
  if (!reader.ok() || encoding_.version < 2 || encoding_.version > 5 ||
      (encoding_.address_size != 4 && encoding_.address_size != 8) ||
      abbreviations_offset >= sections_.abbrev.size()) {
    return false;
  }
  abbreviations_ = file_->abbreviations(sections_.abbrev.subspan(abbreviations_offset), encoding_);
  return abbreviations_ != nullptr;
}

ByteReader Unit::reader_at(Bytes section, uint64_t offset) const {
  ByteReader reader(section, order_);
  reader.seek(offset);
  return reader;
}

bool Unit::read_entry(ByteReader& reader, Entry& entry) const {
  const Abbreviation* abbreviation = abbreviations_->find(reader.uleb128());
  if (abbreviation == nullptr) return false;
  for (const Field& field : abbreviations_->fields(*abbreviation)) {
    Value value = read_value(reader, field.form, encoding_);
    value.number += field.implicit_constant;
    entry[field.attribute] = value;
  }
  return reader.ok();
}

Entry Unit::entry_at(uint64_t offset) const {
  Entry entry;
  ByteReader reader = reader_at(bytes_, offset);
  if (!read_entry(reader, entry)) entry = {};
  return entry;
}

bool Unit::read_nodes() {
  // For each entry that is still open, the node that was the parent outside it.
  std::vector<uint32_t> outer_parents;
  uint32_t parent = Node::kNoParent;
  const Abbreviations& abbreviations = *abbreviations_;
  ByteReader reader = reader_at(bytes_, root_offset_);
  while (!reader.at_end()) {
    const auto offset = static_cast<uint32_t>(reader.position());
    const uint64_t code = reader.uleb128();
    if (code == 0) {
      if (outer_parents.empty()) continue;  // padding
      if (parent != outer_parents.back()) nodes_[parent].end = nodes_.size();
      parent = outer_parents.back();
      outer_parents.pop_back();
      continue;
    }
    const Abbreviation* abbreviation = abbreviations.find(code);
    if (abbreviation == nullptr) return false;
    if (abbreviation->has_fixed_size) {
      reader.skip(abbreviation->skip_size);
    } else {
      for (const Field& field : abbreviations.fields(*abbreviation)) {
        if (field.form.has_fixed_size()) {
          reader.skip(field.form.size);
        } else {
          read_rare_value(reader, field.form, encoding_);
        }
      }
    }
    if (abbreviation->has_children) outer_parents.push_back(parent);
    if (abbreviation->role == Role::kNone) continue;
    const auto index = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({offset, parent, index + 1, abbreviation->role});
    if (abbreviation->has_children) parent = index;
  }
  return reader.ok();
}

const Node* Unit::node_at(uint64_t offset) const {
  const auto found = std::ranges::lower_bound(nodes_, offset, {}, &Node::offset);
  return found != nodes_.end() && found->offset == offset ? &*found : nullptr;
}

std::string_view Unit::text(Value value) const {
  switch (value.meaning) {
    case Meaning::kTextInPlace: return text_at(bytes_, value.number);
    case Meaning::kText: return text_at(sections_.str, value.number);
    case Meaning::kLineText: return text_at(sections_.line_str, value.number);
    case Meaning::kTextIndex: {
      const unsigned size = encoding_.offset_size;
      ByteReader reader =
          reader_at(sections_.str_offsets, text_offsets_base_ + value.number * size);
      const uint64_t offset = reader.word(size);
      return reader.ok() ? text_at(sections_.str, offset) : "";
    }
    case Meaning::kSupplementText: {
      const DwarfFile* supplement = file_->supplement();
      return supplement != nullptr ? text_at(supplement->sections().str, value.number) : "";
    }
    default: return {};
  }
}

uint64_t Unit::address(Value value) const {
  if (value.meaning != Meaning::kAddressIndex) return value.number;
  const unsigned size = encoding_.address_size;
  return reader_at(sections_.addr, address_base_ + value.number * size).word(size);
}

}  // namespace fwk::debuginfo::dwarf

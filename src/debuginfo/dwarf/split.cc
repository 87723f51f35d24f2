#include "debuginfo/dwarf/split.h"

namespace fwk::debuginfo::dwarf {
namespace {

/// The section that a column of a package's index (DW_SECT_*) stands for; null if we don't read it.
Bytes* section_of_column(Sections& sections, uint32_t column, bool is_gnu_index) {
  switch (column) {
    case 1: return &sections.info;
    case 3: return &sections.abbrev;
    case 6: return &sections.str_offsets;
    case 8: return is_gnu_index ? nullptr : &sections.rnglists;
    default: return nullptr;
  }
}

}  // namespace

Result<SplitFile> SplitFile::load(const Object& object, Workspace& workspace) {
  SplitFile split;
  FWK_TRY(split.file_, DwarfFile::load(object, DwarfFile::Kind::kSplit, workspace));
  if (const Section* index = object.find("debug_cu_index")) {
    const Status read = split.read_package_index(*index);
    if (!read) return read.error().about(object.path);
  }
  return split;
}

Status SplitFile::read_package_index(const Section& section) {
  constexpr uint64_t kMaxColumns = 16;
  FWK_TRY(const Unpacked index, unpack(section));
  ByteReader reader(index.bytes, file_->object().layout.order);
  const bool is_gnu_index = reader.u32() == 2;
  const uint64_t columns = reader.u32();
  const uint64_t units = reader.u32();
  const uint64_t slots = reader.u32();
  ByteReader ids = reader.section(slots * 8);
  ByteReader rows = reader.section(slots * 4);
  ByteReader kinds = reader.section(columns * 4);
  ByteReader offsets = reader.section(units * columns * 4);
  ByteReader sizes = reader.section(units * columns * 4);
  if (!reader.ok() || columns > kMaxColumns) return invalid("its index of units is damaged");
  while (!ids.at_end()) {
    const uint64_t id = ids.u64();
    const uint64_t row = rows.u32();
    if (row == 0 || row > units) continue;
    Sections part = file_->sections();
    kinds.seek(0);
    offsets.seek((row - 1) * columns * 4);
    sizes.seek((row - 1) * columns * 4);
    while (!kinds.at_end()) {
      const uint32_t offset = offsets.u32();
      const uint32_t size = sizes.u32();
      if (Bytes* bytes = section_of_column(part, kinds.u32(), is_gnu_index)) {
        *bytes = slice(*bytes, offset, size).value_or(Bytes());
      }
    }
    parts_.emplace(id, part);
  }
  return {};
}

std::optional<Unit> SplitFile::unit_for(const Unit& skeleton) const {
  const auto part = parts_.find(*skeleton.split_id());
  if (part == parts_.end() && !parts_.empty()) return std::nullopt;
  const Sections& sections = parts_.empty() ? file_->sections() : part->second;
  Bytes rest = sections.info;
  for (Bytes bytes; !(bytes = take_unit(rest, file_->object().layout.order)).empty();) {
    if (!file_->workspace().spend(sizeof(Unit))) break;
    std::optional<Unit> unit = Unit::open(*file_, sections, bytes, &skeleton);
    if (unit && unit->split_id() == skeleton.split_id()) return unit;
  }
  return std::nullopt;
}

}  // namespace fwk::debuginfo::dwarf

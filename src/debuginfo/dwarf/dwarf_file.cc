#include "debuginfo/dwarf/dwarf_file.h"

#include "base/parallel.h"

namespace fwk::debuginfo::dwarf {
namespace {

/// Below this size, decompressing all at once is quicker and its memory is no matter.
constexpr uint64_t kStreamedSize = 4 << 20;

const Section* find_debug_section(const Object& object, std::string_view name, bool is_split) {
  const std::string whole = fmt::format("debug_{}{}", name, is_split ? ".dwo" : "");
  // With -fdebug-types-section, GCC's `.dwo` has a section for each type unit, and the code last.
  for (auto section = object.sections.rbegin(); section != object.sections.rend(); ++section) {
    // Mach-O has room for 16 characters, with its prefix.
    const bool is_cut = object.identity.format == Format::kMachO && section->name.size() >= 13;
    if (is_cut ? whole.starts_with(section->name) : whole == section->name) return &*section;
  }
  return nullptr;
}

}  // namespace

Result<std::unique_ptr<DwarfFile>> DwarfFile::load(const Object& object, Kind kind,
                                                   Workspace& workspace,
                                                   const DwarfFile* supplement) {
  std::unique_ptr<DwarfFile> file(new DwarfFile(object, workspace, supplement));
  Sections& sections = file->sections_;
  const auto want = [&](std::string_view name, Bytes& target) {
    return std::pair(find_debug_section(object, name, kind == Kind::kSplit), &target);
  };
  FWK_CHECK(file->unpack_sections(std::array{want("abbrev", sections.abbrev)}));

  auto info = want("info", sections.info);
  if (kind == Kind::kMain && info.first != nullptr && info.first->size >= kStreamedSize &&
      info.first->compression != Compression::kNone && file->units_stand_alone()) {
    file->streamed_info_ = std::exchange(info.first, nullptr);
  }
  FWK_CHECK(file->unpack_sections(
      std::array{info, want("str", sections.str), want("line", sections.line),
                 want("rnglists", sections.rnglists), want("ranges", sections.ranges),
                 want("str_offsets", sections.str_offsets), want("addr", sections.addr),
                 want("line_str", sections.line_str)}));
  return file;
}

Status DwarfFile::unpack_sections(std::span<const std::pair<const Section*, Bytes*>> wanted) {
  std::vector<Result<Unpacked>> results;
  size_t compressed_size = 0;
  for (const auto& [section, target] : wanted) {
    results.emplace_back(Unpacked());
    if (section != nullptr && section->compression != Compression::kNone) {
      compressed_size += section->stored.size();
    }
  }
  const auto unpack_one = [&](size_t i) {
    const Section* section = wanted[i].first;
    if (section == nullptr) return;
    results[i] = unpack(*section);
    if (section->compression != Compression::kNone) object_.release(section->stored);
  };
  parallel_for(wanted.size(), unpack_one, compressed_size > (64 << 10) ? core_count() : 1);
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!results[i]) return results[i].error().about(object_.path);
    *wanted[i].second = results[i]->bytes;
    workspace_.earn(results[i]->bytes.size());
    storage_.push_back(*std::move(results[i]));
  }
  return {};
}

bool DwarfFile::units_stand_alone() const {
  ByteReader reader(sections_.abbrev);
  while (!reader.at_end()) {
    if (Abbreviations(reader, {}).refers_across_units()) return false;
  }
  return reader.ok();
}

std::shared_ptr<const Abbreviations> DwarfFile::abbreviations(Bytes bytes,
                                                              Encoding encoding) const {
  if (workspace_.is_overspent()) return nullptr;
  std::unique_lock guard(abbreviations_lock_);
  const auto [slot, is_first_use] = abbreviations_.try_emplace({bytes.data(), encoding});
  if (slot->second) return slot->second;
  guard.unlock();
  ByteReader reader(bytes);
  auto table = std::make_shared<const Abbreviations>(reader, encoding);
  workspace_.spend(reader.position() * 4);
  // Most tables serve one unit, and are not worth keeping. dwz and dsymutil share theirs widely.
  guard.lock();
  if (!is_first_use) slot->second = table;
  return table;
}

EntryPlace DwarfFile::entry_at(uint64_t offset) const {
  std::call_once(units_listed_, [&] {
    Bytes rest = sections_.info;
    for (Bytes unit; !(unit = take_unit(rest, object_.layout.order)).empty();) {
      units_.emplace_back().bytes = unit;
    }
  });
  const auto start_of = [&](const SharedUnit& unit) -> uint64_t {
    return unit.bytes.data() - sections_.info.data();
  };
  const auto found = std::ranges::partition_point(
      units_, [&](const SharedUnit& unit) { return start_of(unit) + unit.bytes.size() <= offset; });
  if (found == units_.end()) return {};
  std::call_once(found->opened, [&] {
    if (std::optional<Unit> unit = Unit::open(*this, sections_, found->bytes)) {
      unit->read_nodes();
      found->unit = std::make_unique<Unit>(*std::move(unit));
    }
  });
  return {found->unit.get(), offset - start_of(*found)};
}

}  // namespace fwk::debuginfo::dwarf

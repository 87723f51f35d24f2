#include "debuginfo/dwarf/reader.h"

#include <map>

#include "base/parallel.h"
#include "debuginfo/dwarf/split.h"
#include "debuginfo/dwarf/unit_functions.h"
#include "debuginfo/dwarf/unit_source.h"

namespace fwk::debuginfo::dwarf {
namespace {

/// Turns one unit after another into functions, on any thread.
struct UnitConverter {
  const DwarfFile& file;
  const Companions& companions;
  const SymbolTable& symbols;
  std::vector<SplitFile> split_files;

  std::vector<Function> convert(UnitSource::Piece piece) const {
    const bool is_padding = std::ranges::all_of(piece.bytes, [](uint8_t b) { return b == 0; });
    if (is_padding) return {};
    std::optional<Unit> unit = Unit::open(file, file.sections(), piece.bytes);
    if (!unit) {
      warn_of_damage("header", piece.offset);
      return {};
    }
    if (unit->holds_only_types()) return {};
    if (!unit->split_id()) return functions_of(*unit, *unit, piece.offset);

    for (const SplitFile& split : split_files) {
      if (auto half = split.unit_for(*unit)) return functions_of(*half, *unit, piece.offset);
    }
    const Entry& root = unit->root();
    const std::string_view name = unit->text(root[Attribute::kSplitName]);
    // Clang's -gmodules leaves skeletons that stand for types alone.
    if (!root[Attribute::kLowPc] && !root[Attribute::kRanges]) return {};
    for (const auto& object :
         companions.find_split_files(unit->text(root[Attribute::kCompilationFolder]), name)) {
      const Result<SplitFile> split = SplitFile::load(*object, file.workspace());
      std::optional<Unit> half = split ? split->unit_for(*unit) : std::nullopt;
      if (half) return functions_of(*half, *unit, piece.offset);
    }
    file.workspace().warn(fmt::format("{}: found no matching {}, so its inlined calls are missing",
                                      file.object().path, printable(name)));
    return functions_of(*unit, *unit, piece.offset);
  }

  /// `skeleton` has the line table, and is `unit` itself unless that is split.
  std::vector<Function> functions_of(Unit& unit, const Unit& skeleton, uint64_t offset) const {
    if (!unit.read_nodes()) warn_of_damage("entries", offset);
    // dwz makes many units of declarations alone, which all name the line table of another.
    const Entry& root = skeleton.root();
    if (!root[Attribute::kLowPc] && !root[Attribute::kRanges] &&
        std::ranges::count(unit.nodes(), Role::kFunction, &Node::role) == 0) {
      return {};
    }
    LineTable lines(skeleton);
    if (!lines.ok()) warn_of_damage("line table", offset);
    return read_unit_functions(unit, lines, file.object(), symbols);
  }

  void warn_of_damage(std::string_view part, uint64_t offset) const {
    file.workspace().warn(fmt::format("{}: skipped damage in the {} of the DWARF unit at {:#x}",
                                      file.object().path, part, offset));
  }
};

}  // namespace

Result<std::vector<Function>> read_functions(const Object& object, const Companions& companions,
                                             const SymbolTable& symbols, Workspace& workspace,
                                             const OnProgress& advance) {
  std::unique_ptr<DwarfFile> supplement;
  if (companions.supplement != nullptr) {
    FWK_TRY(supplement,
            DwarfFile::load(*companions.supplement, DwarfFile::Kind::kSupplement, workspace));
  }
  FWK_TRY(const auto file,
          DwarfFile::load(object, DwarfFile::Kind::kMain, workspace, supplement.get()));
  UnitConverter converter{*file, companions, symbols};
  for (const Object* split : companions.split_files) {
    FWK_TRY(SplitFile loaded, SplitFile::load(*split, workspace));
    converter.split_files.push_back(std::move(loaded));
  }

  UnitSource source(*file);
  std::mutex lock;
  std::map<uint64_t, std::vector<Function>> by_unit;
  parallel_for(core_count(), [&](size_t /*thread*/) {
    UnitSource::Buffer buffer;
    while (const std::optional<UnitSource::Piece> piece = source.next(buffer)) {
      if (workspace.is_overspent()) return;
      std::vector<Function> functions = converter.convert(*piece);
      advance(piece->bytes.size(), source.size());
      const std::lock_guard guard(lock);
      if (!functions.empty()) by_unit.emplace(piece->offset, std::move(functions));
    }
  });
  FWK_CHECK(source.status());

  std::vector<Function> all;
  for (auto& [offset, functions] : by_unit) std::ranges::move(functions, std::back_inserter(all));
  return all;
}

}  // namespace fwk::debuginfo::dwarf

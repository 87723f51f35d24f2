#include "debuginfo/pdb/module_functions.h"

#include <map>

#include "debuginfo/names/demangle.h"
#include "debuginfo/pdb/module_lines.h"

namespace fwk::debuginfo::pdb {
namespace {

/// S_*
enum SymbolKind : uint16_t {
  kLocalProcedure = 0x110f,
  kGlobalProcedure = 0x1110,
  kSeparatedCode = 0x1132,
  kLocalProcedureById = 0x1146,
  kGlobalProcedureById = 0x1147,
  kInlineSite = 0x114d,
  kInlineSiteEnd = 0x114e,
  kInlineSiteWithCount = 0x115d,
};

struct InlineSite {
  uint32_t depth;
  uint32_t function_id;
  ByteReader annotations;
  size_t piece;
};

struct Procedure {
  std::string_view name;
  uint32_t type = 0;
  /// Its main code, then what an optimiser moved away from that.
  std::vector<Span> pieces;
  /// Each before those inside it.
  std::vector<InlineSite> sites;
};

/// By the offsets at which they start.
std::map<uint64_t, Procedure> read_procedures(Bytes symbols, const SharedTables& tables) {
  std::map<uint64_t, Procedure> procedures;
  Procedure* current = nullptr;
  uint32_t depth = 0;
  ByteReader reader(symbols);
  for (reader.skip(4); !reader.at_end();) {
    auto [kind, fields] = read_record(reader);
    fields.skip(8);  // its parent and its end
    const bool is_by_id = kind == kLocalProcedureById || kind == kGlobalProcedureById;
    if (kind == kLocalProcedure || kind == kGlobalProcedure || is_by_id) {
      fields.skip(4);
      const uint32_t size = fields.u32();
      fields.skip(8);
      const uint32_t type = is_by_id ? tables.types.type_of_function(fields.u32()) : fields.u32();
      const uint32_t offset = fields.u32();
      const auto start = tables.addresses.code_offset(fields.u16(), offset);
      fields.skip(1);
      const bool is_new = start && !procedures.contains(*start);
      current = is_new ? &procedures[*start] : nullptr;
      if (is_new) *current = {fields.c_string(), type, {{*start, *start + size}}};
      depth = 0;
    } else if (kind == kSeparatedCode) {
      const uint32_t size = fields.u32();
      fields.skip(4);
      const uint32_t offset = fields.u32();
      const uint32_t owner_offset = fields.u32();
      const auto start = tables.addresses.code_offset(fields.u16(), offset);
      const auto owner_start = tables.addresses.code_offset(fields.u16(), owner_offset);
      const auto owner = start && owner_start ? procedures.find(*owner_start) : procedures.end();
      current = owner != procedures.end() ? &owner->second : nullptr;
      if (current != nullptr) current->pieces.push_back({*start, *start + size});
    } else if ((kind == kInlineSite || kind == kInlineSiteWithCount) && current != nullptr) {
      const uint32_t function_id = fields.u32();
      if (kind == kInlineSiteWithCount) fields.skip(4);
      current->sites.push_back({depth++, function_id, fields, current->pieces.size() - 1});
    } else if (kind == kInlineSiteEnd && depth > 0) {
      --depth;
    }
  }
  return procedures;
}

/// A procedure or an inline site, with its lines read.
struct Level {
  std::vector<SourceSpan> lines;
  uint32_t parent = 0;
  uint32_t depth = 0;
  TextId callee{};
  /// Its code, with the places that it was called from.
  std::vector<SourceSpan> calls;

  void add_code(Span span, SourcePlace site) {
    if (!calls.empty() && calls.back().end == span.start && calls.back().place == site) {
      calls.back().end = span.end;
    } else {
      calls.push_back({span, site});
    }
  }
};

class ProcedureConverter {
 public:
  ProcedureConverter(const ModuleRecords& module, const SharedTables& tables)
      : module_(module),
        tables_(tables),
        lines_(module, tables.strings, tables.addresses, tables.workspace) {}

  void convert(const Procedure& procedure, std::vector<Function>& functions) {
    read_sites(procedure);
    std::optional<TextId> name;
    for (const Span piece : procedure.pieces) {
      for (const AddressMap::Move& move : tables_.addresses.moves_of(piece)) {
        if (!tables_.workspace.spend(sizeof(Function) + inlined_.size())) return;
        const std::span<const Symbol> symbols = tables_.symbols.at(move.target);
        if (!name) name = name_of(procedure, symbols);
        Function function{move, *name, symbols.empty() ? 0 : symbols.front().parameter_size};
        function.set_lines(innermost_lines_);
        for (const auto& [span, call] : inlined_) {
          const Span part = span.within(move);
          if (part.empty()) continue;
          function.inlines.push_back({static_cast<uint32_t>(part.start - move.start),
                                      static_cast<uint32_t>(part.size()), call});
        }
        function.start = move.target;
        function.end = move.target + move.size();
        functions.push_back(std::move(function));
      }
    }
  }

 private:
  TextId name_of(const Procedure& procedure, std::span<const Symbol> symbols) const {
    const std::string parameters = tables_.types.parameters(procedure.type);
    // A PDB stripped of its types may still have the parameters in the linker's name.
    if (parameters.empty() && symbols.size() == 1 && is_mangled(symbols.front().name)) {
      return tables_.workspace.intern(symbols.front().name);
    }
    return tables_.workspace.intern(
        with_usual_anonymous_namespaces(std::string(procedure.name) + parameters));
  }

  TextId callee_name(uint32_t function_id) {
    const auto [slot, is_new] = callee_names_.try_emplace(function_id);
    if (is_new) {
      const uint32_t id = tables_.modules.global_id(function_id, module_, tables_.strings);
      slot->second =
          tables_.workspace.intern(with_usual_anonymous_namespaces(tables_.types.function(id)));
    }
    return slot->second;
  }

  /// The procedure, then each of its sites.
  std::vector<Level> levels_of(const Procedure& procedure) {
    std::vector<Level> levels(1);
    std::vector<Span> pieces = procedure.pieces;
    coalesce(pieces);
    for (const Span piece : pieces) {
      std::ranges::copy(overlapping(lines_.lines(), piece), std::back_inserter(levels[0].lines));
    }
    std::vector<uint32_t> open = {0};
    for (const InlineSite& site : procedure.sites) {
      open.resize(site.depth + 1);
      levels.push_back(
          {lines_.inlined_lines(site.function_id, site.annotations, procedure.pieces, site.piece),
           open.back(), site.depth, callee_name(site.function_id)});
      open.push_back(levels.size() - 1);
    }
    return levels;
  }

  /// A site has no call line of its own: that is the line which its parent has for the same code.
  /// The parent may have none, as a function that the compiler made up has not.
  void read_sites(const Procedure& procedure) {
    std::vector<Level> levels = levels_of(procedure);
    std::vector<OwnedSpan> visible;
    std::vector<std::pair<uint32_t, SourcePlace>> owners;
    for (uint32_t i = 0; i < levels.size(); ++i) {
      for (const SourceSpan& line : levels[i].lines) {
        visible.push_back({line, static_cast<uint32_t>(owners.size())});
        owners.emplace_back(i, line.place);
      }
    }
    flatten(visible);
    innermost_lines_.clear();
    for (const OwnedSpan& span : visible) {
      const auto [innermost, place] = owners[span.owner];
      if (!tables_.workspace.spend((levels[innermost].depth + 1) * sizeof(Line))) break;
      innermost_lines_.push_back({span, place});
      for (uint32_t i = innermost; i != 0; i = levels[i].parent) {
        Level& level = levels[i];
        const auto callers = overlapping(levels[level.parent].lines, span);
        level.add_code(span, callers.empty() ? unknown_place_ : callers.front().place);
      }
    }
    inlined_.clear();
    for (const Level& level : levels) {
      for (const SourceSpan& code : level.calls)
        inlined_.emplace_back(code, InlineCall{level.depth, code.place, level.callee});
    }
  }

  const ModuleRecords& module_;
  const SharedTables& tables_;
  ModuleLines lines_;
  const SourcePlace unknown_place_{tables_.workspace.intern({}), 0};
  std::unordered_map<uint32_t, TextId> callee_names_;
  // These two describe the procedure at hand.
  std::vector<std::pair<Span, InlineCall>> inlined_;
  std::vector<SourceSpan> innermost_lines_;
};

}  // namespace

std::vector<Function> read_module_functions(const ModuleRecords& module,
                                            const SharedTables& tables) {
  std::vector<Function> functions;
  ProcedureConverter converter(module, tables);
  for (const auto& [start, procedure] : read_procedures(module.symbols, tables)) {
    if (!tables.workspace.is_overspent()) converter.convert(procedure, functions);
  }
  return functions;
}

}  // namespace fwk::debuginfo::pdb

#include "debuginfo/dwarf/unit_functions.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "debuginfo/dwarf/function_name.h"

namespace fwk::debuginfo::dwarf {
namespace {

class FunctionReader {
 public:
  FunctionReader(const Unit& unit, LineTable& lines, const Object& module,
                 const SymbolTable& symbols)
      : unit_(unit),
        lines_(lines),
        module_(module),
        symbols_(symbols),
        workspace_(unit.file().workspace()) {}

  std::vector<Function> read() && {
    for (uint32_t i = 0; i < unit_.nodes().size() && !workspace_.is_overspent(); ++i) {
      if (unit_.nodes()[i].role == Role::kFunction) read_function(i);
    }
    add_undescribed_code();
    return std::move(functions_);
  }

 private:
  static constexpr uint32_t kNoCall = UINT32_MAX;

  struct Call {
    InlineCall record;
    uint32_t node;
    uint32_t parent;
  };

  void read_function(uint32_t index) {
    const Node& node = unit_.nodes()[index];
    std::vector<Span> pieces;
    unit_.read_ranges(unit_.entry_at(node.offset), pieces);
    // A linker may add the offset of a later piece to the zero that it gives discarded code.
    const bool is_discarded = std::ranges::any_of(
        pieces, [&](Span s) { return s.start == 0 && !s.empty() && module_.code_span(s).empty(); });
    for (Span& piece : pieces) piece = module_.code_span(piece);
    coalesce(pieces);
    if (is_discarded || pieces.empty()) return;

    const TextId name =
        workspace_.intern(FunctionName::of({&unit_, node.offset}).best(symbols_at(pieces)));
    read_calls(index);
    for (const Span piece : pieces) {
      if (piece.size() <= UINT32_MAX) add_inlines(add_function(piece, name));
    }
  }

  Function& add_function(Span span, TextId name) {
    Function& function = functions_.emplace_back(Function{span, name});
    function.set_lines(lines_.lines());
    workspace_.spend(function.lines.capacity() * sizeof(Line));
    return function;
  }

  std::vector<Symbol> symbols_at(const std::vector<Span>& pieces) const {
    constexpr size_t kMaxAliases = 64;
    std::vector<Symbol> found;
    for (const Span piece : pieces) {
      const std::span<const Symbol> aliases = symbols_.at(piece.start);
      found.insert(found.end(), aliases.begin(),
                   aliases.begin() + std::min(aliases.size(), kMaxAliases));
    }
    return found;
  }

  TextId callee_name(const Node& node, Value origin) {
    const EntryPlace place = origin ? follow(unit_, origin) : EntryPlace{&unit_, node.offset};
    const auto [slot, is_new] = callee_names_.try_emplace({place.unit, place.offset});
    if (is_new) slot->second = workspace_.intern(FunctionName::of(place).best({}));
    return slot->second;
  }

  /// Lists the calls inlined into a function, and which is the innermost at each address.
  void read_calls(uint32_t function) {
    calls_.clear();
    innermost_.clear();
    const std::vector<Node>& nodes = unit_.nodes();
    uint32_t parent = kNoCall;
    for (uint32_t i = function + 1; i < nodes[function].end;) {
      const Node& node = nodes[i];
      if (node.role != Role::kInlinedCall) {
        i = node.end;
        continue;
      }
      while (parent != kNoCall && calls_[parent].node != node.parent)
        parent = calls_[parent].parent;
      const Entry entry = unit_.entry_at(node.offset);
      const InlineCall record{parent == kNoCall ? 0 : calls_[parent].record.depth + 1,
                              {lines_.file(entry[Attribute::kCallFile].number),
                               static_cast<uint32_t>(entry[Attribute::kCallLine].number)},
                              callee_name(node, entry[Attribute::kOrigin])};
      calls_.push_back({record, i++, parent});
      parent = calls_.size() - 1;
      unit_.read_ranges(entry, stated_);
      for (const Span stated : stated_) {
        const Span span = module_.code_span(stated);
        if (!span.empty()) innermost_.push_back({span, parent});
      }
    }
    flatten(innermost_);
    latest_.assign(calls_.size(), SIZE_MAX);
  }

  /// A call gets the code of the calls inside it, since compilers don't always give it that.
  void add_inlines(Function& function) {
    covered_.clear();
    for (const OwnedSpan& leaf : overlapping(innermost_, function)) {
      const Span span = leaf.within(function);
      if (!workspace_.spend(calls_[leaf.owner].record.depth * sizeof(uint32_t))) return;
      for (uint32_t call = leaf.owner; call != kNoCall; call = calls_[call].parent) {
        size_t& latest = latest_[call];
        if (latest < covered_.size() && covered_[latest].owner == call &&
            covered_[latest].end == span.start) {
          covered_[latest].end = span.end;
        } else {
          latest = covered_.size();
          covered_.push_back({span, call});
        }
      }
    }
    std::ranges::sort(covered_, {}, [](const OwnedSpan& s) { return std::pair(s.owner, s.start); });
    function.inlines.reserve(covered_.size());
    for (const OwnedSpan& span : covered_) {
      function.inlines.push_back({static_cast<uint32_t>(span.start - function.start),
                                  static_cast<uint32_t>(span.size()), calls_[span.owner].record});
    }
  }

  void add_undescribed_code() {
    std::vector<Span> described(functions_.begin(), functions_.end());
    coalesce(described);
    std::vector<Span> sequences(lines_.lines().begin(), lines_.lines().end());
    coalesce(sequences);
    for (const Span sequence : sequences) {
      const std::span<const Symbol> symbols = symbols_.starting_in(sequence);
      if (!workspace_.spend(symbols.size())) return;
      uint64_t named_until = 0;
      for (const Symbol& symbol : symbols) {
        if (symbol.offset < named_until || any_holds(described, symbol.offset)) continue;
        Span span{symbol.offset, symbol.offset + symbol.size};
        if (symbol.size == 0) {
          const auto later = symbols_.starting_in({symbol.offset + 1, sequence.end});
          span.end = later.empty() ? sequence.end : later.front().offset;
        }
        if (span.size() <= UINT32_MAX) add_function(span, workspace_.intern(symbol.name));
        named_until = span.end;
      }
    }
  }

  const Unit& unit_;
  LineTable& lines_;
  const Object& module_;
  const SymbolTable& symbols_;
  Workspace& workspace_;
  std::vector<Function> functions_;
  boost::unordered_flat_map<std::pair<const Unit*, uint64_t>, TextId> callee_names_;

  // These describe one function, and keep their memory for the next.
  std::vector<Call> calls_;
  std::vector<Span> stated_;
  std::vector<OwnedSpan> innermost_;
  std::vector<OwnedSpan> covered_;
  /// For each call, where in `covered_` its last span may be.
  std::vector<size_t> latest_;
};

}  // namespace

std::vector<Function> read_unit_functions(const Unit& unit, LineTable& lines, const Object& module,
                                          const SymbolTable& symbols) {
  return FunctionReader(unit, lines, module, symbols).read();
}

}  // namespace fwk::debuginfo::dwarf

#include "debuginfo/model/symbol_table.h"

#include <tuple>

#include "debuginfo/names/demangle.h"

namespace fwk::debuginfo {
namespace {

/// Among aliases this puts `free` before `__libc_free`, and `raise` before the weak `gsignal`.
auto preference(const Symbol& symbol) {
  return std::tuple(symbol.size == 0, symbol.binding == Symbol::Binding::kLocal,
                    symbol.name.find_first_not_of('_'), symbol.binding, symbol.name.size(),
                    symbol.name);
}

}  // namespace

void SymbolTable::add(Symbol symbol) {
  symbol.name = without_clone_suffix(symbol.name);
  if (symbol.size > UINT32_MAX || symbol.offset + symbol.size < symbol.offset) symbol.size = 0;
  if (!symbol.name.empty()) symbols_.push_back(symbol);
}

void SymbolTable::finish() {
  std::ranges::sort(symbols_, [](const Symbol& a, const Symbol& b) {
    return a.offset != b.offset ? a.offset < b.offset : preference(a) < preference(b);
  });
  std::ranges::sort(boundaries_);
  for (Symbol& symbol : symbols_) {
    const auto next = std::ranges::upper_bound(boundaries_, symbol.offset);
    if (symbol.size == 0 && next != boundaries_.end() && *next - symbol.offset <= UINT32_MAX) {
      symbol.size = *next - symbol.offset;
    }
  }
}

std::span<const Symbol> SymbolTable::starting_in(Span span) const {
  const auto first = std::ranges::lower_bound(symbols_, span.start, {}, &Symbol::offset);
  return {first, std::ranges::lower_bound(first, symbols_.end(), span.end, {}, &Symbol::offset)};
}

}  // namespace fwk::debuginfo

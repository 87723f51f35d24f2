#pragma once

#include <algorithm>
#include <cstdint>

#include "symbols/tables.h"

// Each search gives an entry or null.

namespace fwk::symbols {

/// A part of a table; empty if a damaged index puts it outside.
template <typename T>
Viewed<T> between(Viewed<T> table, uint64_t begin, uint64_t end) {
  return begin <= end && end <= table.size() ? table.subspan(begin, end - begin) : Viewed<T>();
}

/// The last entry whose `key` is at most `value`. Free of branches that depend on the data, which
/// a CPU would guess wrong half of the time.
template <typename Entry, typename Key>
const Entry* last_at_or_below(Viewed<Entry> table, Key Entry::* key, uint64_t value) {
  if (table.empty()) return nullptr;
  const Entry* first = table.data();
  for (size_t size = table.size(); size > 1; size -= size / 2) {
    __builtin_prefetch(first + size / 4);
    __builtin_prefetch(first + size / 2 + size / 4);
    first += static_cast<size_t>(first[size / 2].*key <= value) * (size / 2);
  }
  return first->*key <= value ? first : nullptr;
}

/// In a table whose ends rise as its starts do. Where two ranges overlap, the earlier counts.
inline const RangeEntry* earliest_holding(Viewed<RangeEntry> table, uint64_t address) {
  const RangeEntry* entry = last_at_or_below(table, &RangeEntry::address, address);
  if (entry == nullptr || !entry->contains(address)) return nullptr;
  return entry != table.data() && entry[-1].contains(address) ? entry - 1 : entry;
}

/// In a table of nested ranges, as STACK WIN has one for each step of a prologue.
inline const RangeEntry* innermost_holding(Viewed<RangeEntry> table, uint64_t address) {
  constexpr ptrdiff_t kMostNested = 256;
  const RangeEntry* last = last_at_or_below(table, &RangeEntry::address, address);
  if (last == nullptr) return nullptr;
  for (ptrdiff_t back = 0; back <= std::min(kMostNested, last - table.data()); ++back) {
    if (last[-back].contains(address)) return last - back;
  }
  return nullptr;
}

/// A PUBLIC record reaches as far as the next PUBLIC or FUNC.
inline const RangeEntry* public_before(const Tables<Viewed>& tables, uint64_t address) {
  const RangeEntry* entry = last_at_or_below(tables.publics, &RangeEntry::address, address);
  const RangeEntry* function = last_at_or_below(tables.functions, &RangeEntry::address, address);
  // Tools write a PUBLIC at 0 for symbols that the linker discarded.
  if (entry == nullptr || entry->address == 0) return nullptr;
  return function != nullptr && function->address >= entry->address ? nullptr : entry;
}

inline const NameEntry* entry_with_id(Viewed<NameEntry> table, uint32_t id) {
  // Ids nearly always count up from 0.
  if (id < table.size() && table[id].id == id) return &table[id];
  const NameEntry* entry = last_at_or_below(table, &NameEntry::id, id);
  return entry != nullptr && entry->id == id ? entry : nullptr;
}

}  // namespace fwk::symbols

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace fwk::debuginfo {

/// The addresses from `start` up to, and without, `end`.
struct Span {
  uint64_t start = 0;
  uint64_t end = 0;

  bool empty() const { return end <= start; }
  uint64_t size() const { return end - start; }
  bool holds(uint64_t address) const { return address >= start && address < end; }
  Span within(Span other) const { return {std::max(start, other.start), std::min(end, other.end)}; }

  auto operator<=>(const Span&) const = default;
};

/// A span that belongs to something, known by its number.
struct OwnedSpan : Span {
  uint32_t owner = 0;
};

/// Sorts spans, and joins those that touch.
void coalesce(std::vector<Span>& spans);

/// Makes spans sorted and disjoint. Where they overlapped, the highest owner keeps the addresses.
void flatten(std::vector<OwnedSpan>& spans);

/// Those of `sorted`, which are disjoint, that have an address in `wanted`.
template <typename T>
std::span<const T> overlapping(const std::vector<T>& sorted, Span wanted) {
  const auto first = std::partition_point(sorted.begin(), sorted.end(),
                                          [&](const Span& s) { return s.end <= wanted.start; });
  const auto last = std::partition_point(first, sorted.end(),
                                         [&](const Span& s) { return s.start < wanted.end; });
  return {first, last};
}

template <typename T>
bool any_holds(const std::vector<T>& sorted, uint64_t address) {
  return !overlapping(sorted, {address, address + 1}).empty();
}

}  // namespace fwk::debuginfo

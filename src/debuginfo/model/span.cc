#include "debuginfo/model/span.h"

#include <queue>

namespace fwk::debuginfo {

void coalesce(std::vector<Span>& spans) {
  if (!std::ranges::is_sorted(spans)) std::ranges::sort(spans);
  size_t kept = 0;
  for (const Span span : spans) {
    if (span.empty()) continue;
    if (kept > 0 && span.start <= spans[kept - 1].end) {
      spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

void flatten(std::vector<OwnedSpan>& spans) {
  std::ranges::sort(spans, {}, &Span::start);
  std::vector<OwnedSpan> flat;
  flat.reserve(spans.size());
  std::priority_queue<std::pair<uint32_t, uint64_t>> open;  // each owner, and where its span ends
  uint64_t position = 0;
  for (auto next = spans.begin(); next != spans.end() || !open.empty();) {
    if (open.empty()) position = next->start;
    for (; next != spans.end() && next->start <= position; ++next) {
      open.emplace(next->owner, next->end);
    }
    const auto [owner, end] = open.top();
    if (end <= position) {
      open.pop();
      continue;
    }
    const uint64_t stop = next == spans.end() ? end : std::min(end, next->start);
    if (!flat.empty() && flat.back().owner == owner && flat.back().end == position) {
      flat.back().end = stop;
    } else {
      flat.push_back({{position, stop}, owner});
    }
    position = stop;
  }
  spans = std::move(flat);
}

}  // namespace fwk::debuginfo

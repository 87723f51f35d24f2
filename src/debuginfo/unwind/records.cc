#include "debuginfo/unwind/records.h"

#include <fmt/compile.h>

namespace fwk::debuginfo::unwind {

void Records::begin(Span code, const cfi::Row& row, FrameKind kind) {
  const size_t start = rules_.size();
  append_rules(rules_, row, nullptr, kind, dialect_);
  rules_ += '\n';
  pending_.push_back({code, {start, rules_.size()}});
  last_row_ = row;
  kind_ = kind;
}

void Records::change(uint64_t offset, const cfi::Row& row) {
  Record& record = pending_.back();
  if (!record.holds(offset)) return;
  rules_ += fmt::format(FMT_COMPILE("STACK CFI {:x}"), offset);
  const size_t bare_size = rules_.size();
  append_rules(rules_, row, &last_row_, kind_, dialect_);
  if (rules_.size() == bare_size) return rules_.resize(record.text.end);
  rules_ += '\n';
  record.text.end = rules_.size();
  record.has_changes = true;
  last_row_ = row;
}

void Records::end_table() {
  std::ranges::stable_sort(pending_, {}, &Span::start);
  std::vector<Record> added;
  uint64_t reached = 0;
  for (const Record& record : pending_) {
    if (record.empty() || record.start < reached) continue;
    reached = record.end;
    const std::span<const Record> earlier = overlapping(kept_, record);
    if (record.has_changes && !earlier.empty()) continue;
    // One rule often stands for a run of functions, of which only some are described already.
    Record gap = record;
    for (const Record& other : earlier) {
      gap.end = other.start;
      if (!gap.empty()) added.push_back(gap);
      gap.start = other.end;
    }
    gap.end = record.end;
    if (!gap.empty()) added.push_back(gap);
  }
  pending_.clear();
  const auto middle = kept_.insert(kept_.end(), added.begin(), added.end());
  std::ranges::inplace_merge(kept_, middle, {}, &Span::start);
}

std::string Records::text() const {
  std::string out = frame_data_;
  out.reserve(out.size() + rules_.size() + 32 * kept_.size());
  for (const Record& record : kept_) {
    out += fmt::format(FMT_COMPILE("STACK CFI INIT {:x} {:x}"), record.start, record.size());
    out.append(rules_, record.text.start, record.text.size());
  }
  return out;
}

}  // namespace fwk::debuginfo::unwind

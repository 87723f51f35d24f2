#include "debuginfo/model/function.h"

namespace fwk::debuginfo {

void Function::set_lines(const std::vector<SourceSpan>& sorted) {
  const std::span<const SourceSpan> own = overlapping(sorted, *this);
  lines.reserve(own.size());
  for (const SourceSpan& source : own) {
    const Span part = source.within(*this);
    const auto offset = static_cast<uint32_t>(part.start - start);
    if (!lines.empty() && lines.back().place == source.place &&
        lines.back().offset + lines.back().size == offset) {
      lines.back().size += part.size();
    } else {
      lines.push_back({offset, static_cast<uint32_t>(part.size()), source.place});
    }
  }
}

void Function::cut_at(uint64_t new_end) {
  if (new_end >= end) return;
  end = new_end;
  const auto cut = [limit = static_cast<uint32_t>(size())](auto& records) {
    std::erase_if(records, [&](const auto& record) { return record.offset >= limit; });
    for (auto& record : records) record.size = std::min(record.size, limit - record.offset);
  };
  cut(lines);
  cut(inlines);
}

void remove_overlaps(std::vector<Function>& functions) {
  std::ranges::stable_sort(functions, {}, &Span::start);
  std::vector<Function> kept;
  kept.reserve(functions.size());
  for (Function& function : functions) {
    if (!kept.empty() && kept.back().start == function.start) {
      kept.back().is_folded |= kept.back().name != function.name;
      continue;
    }
    if (!kept.empty()) kept.back().cut_at(function.start);
    kept.push_back(std::move(function));
  }
  functions = std::move(kept);
}

}  // namespace fwk::debuginfo

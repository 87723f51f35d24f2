#include "debuginfo/unwind/tables.h"

namespace fwk::debuginfo::unwind {

void add_windows_leaves(const Object& object, std::vector<Span> listed, const cfi::Row& row,
                        uint32_t return_column, Records& records) {
  const auto add_unless_padding = [&](Span gap) {
    const Bytes rest = object.from(object.base + gap.start);
    const Bytes code = rest.first(gap.empty() ? 0 : std::min<uint64_t>(rest.size(), gap.size()));
    if (std::ranges::any_of(code, [](uint8_t byte) { return byte != 0 && byte != 0xcc; })) {
      records.begin(gap, row, {return_column});
    }
  };
  coalesce(listed);
  for (const Span stated : object.code()) {
    Span rest = object.code_span(stated);
    for (const Span function : overlapping(listed, rest)) {
      add_unless_padding({rest.start, function.start});
      rest.start = function.end;
    }
    add_unless_padding(rest);
  }
}

}  // namespace fwk::debuginfo::unwind

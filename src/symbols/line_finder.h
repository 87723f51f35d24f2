#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace fwk::symbols {

/// How far past its text `find_record_lines` reads.
inline constexpr size_t kLineFinderOverrun = 96;

/// Replaces `starts` with the position after each line feed in `text` where a record that the index
/// holds may start: FUNC, PUBLIC, FILE, INLINE_ORIGIN, INFO, STACK CFI INIT or STACK WIN. It skips
/// line, INLINE and STACK CFI records, which are nearly all of a file, without looking at each one.
/// A few other lines pass too.
void find_record_lines(std::string_view text, std::vector<uint32_t>& starts);

}  // namespace fwk::symbols

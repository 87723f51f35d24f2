#pragma once

#include <string_view>

#include "report/output.h"
#include "report/report.h"

namespace fwk::report {

/// Breakpad's `minidump_stackwalk -m`.
void write_pipe(const Report& report, Output& out);

/// The part of `stackwalker --pipe-dump` that comes before the marker.
void write_socorro_pipe(const Report& report, Output& out);

/// The line between the pipe text and the JSON of a hybrid report.
inline constexpr std::string_view kPipeEndMarker = "====PIPE DUMP ENDS===\n";

/// Socorro keeps the first 90 and the last 10 of a longer stack.
inline bool socorro_keeps(size_t number, size_t count) {
  return number < 90 || number + 10 >= count;
}

}  // namespace fwk::report

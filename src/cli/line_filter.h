#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/result.h"
#include "report/output.h"

namespace fwk::cli {

/// One thread's means of answering lines.
class LineAnswerer {
 public:
  virtual ~LineAnswerer() = default;

  /// Shown what is left of the input before each line, in case it can make a start on it.
  virtual void look_ahead(std::string_view /*lines*/) {}

  /// `line` is trimmed and not empty. A line break follows whatever this writes.
  virtual Status answer(std::string_view line, report::Output& out) = 0;
};

/// Answers each line of standard input, in order, on every core that has `least_share` bytes of
/// them to work on. What has arrived is answered at once, so that a program can ask line by line. A
/// bad line is named on standard error, and makes the exit code 1.
Result<int> answer_lines(const std::function<std::unique_ptr<LineAnswerer>()>& make_answerer,
                         size_t least_share);

}  // namespace fwk::cli

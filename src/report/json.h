#pragma once

#include <string>
#include <string_view>

#include "base/json_writer.h"
#include "report/output.h"
#include "report/report.h"

namespace fwk::report {

struct JsonOptions {
  JsonWriter::Style style = JsonWriter::Style::kCompact;
  /// The dump's path, to tell apart the reports of several; left out if empty.
  std::string_view path;
};

/// rust-minidump's JSON, without a final newline. What its schema has no place for is in one more
/// member, `faultwake`, which quotes addresses and the dump's annotations.
void write_json(const Report& report, const JsonOptions& options, Output& out);

std::string to_json(const Report& report);

/// The older JSON of Socorro's `stackwalker`.
void write_socorro_json(const Report& report, const JsonOptions& options, Output& out);

/// What stands in for either when the dump cannot be read.
void write_failure_json(const Error& error, const JsonOptions& options, Output& out);

}  // namespace fwk::report

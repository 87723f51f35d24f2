#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "cli/command.h"

namespace fwk::cli {

enum class Request { kRun, kHelp, kVersion };

/// Fills in the arguments' targets. Options may come anywhere before `--`, and one that cannot
/// repeat takes its last value. Uses getopt_long, so only one thread may call it.
Result<Request> parse_arguments(std::span<const Argument> arguments, std::span<char*> argv);

/// What `--help` prints. It shows the targets' contents as defaults.
std::string help_text(const Usage& usage, std::string_view program);

}  // namespace fwk::cli

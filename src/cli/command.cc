#include "cli/command.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cli/arguments.h"

namespace fwk::cli {
namespace {

constexpr int kFailure = 1;
constexpr std::string_view kVersionLine = "faultwake " FAULTWAKE_VERSION "\n";

int finish(const Result<int>& outcome) {
  if (outcome) return *outcome;
  warn(outcome.error().message);
  return kFailure;
}

int print_and_finish(std::string_view text) {
  const Status printed = print(text);
  return printed ? 0 : finish(printed.error());
}

/// How many words of `argv`, after the program, spell `name`; 0 if they do not.
size_t words_matching(std::string_view name, std::span<char*> argv) {
  const std::vector<std::string_view> words = split(name, ' ');
  const bool matches =
      argv.size() > words.size() && std::equal(words.begin(), words.end(), argv.begin() + 1);
  return matches ? words.size() : 0;
}

std::string overview(std::span<const std::unique_ptr<Command>> commands, std::string_view group) {
  std::string list;
  for (const auto& command : commands) {
    const Usage usage = command->usage();
    if (usage.summary.empty() || !usage.name.starts_with(group)) continue;
    list += fmt::format("  {:<16} {}\n", usage.name, usage.summary);
  }
  if (list.empty()) return list;
  return fmt::format(
      "Crash and stack reporting.\nUsage: faultwake COMMAND [ARGUMENTS]\n\nCommands:\n{}\n"
      "Example:\n  faultwake serve --help\n",
      list);
}

}  // namespace

int run_command(Command& command, std::string_view program, std::span<char*> argv) {
  const Usage usage = command.usage();
  const Result<Request> request = parse_arguments(usage.arguments, argv);
  if (!request) {
    warn(fmt::format("{} (see {} --help)", request.error().message, program));
    return kBadUsage;
  }
  if (*request == Request::kHelp) return print_and_finish(help_text(usage, program));
  if (*request == Request::kVersion) return print_and_finish(kVersionLine);
  return finish(command.run());
}

int run_one_of(std::span<const std::unique_ptr<Command>> commands, std::span<char*> argv) {
  for (const auto& command : commands) {
    const std::string_view name = command->usage().name;
    if (const size_t words = words_matching(name, argv)) {
      return run_command(*command, fmt::format("faultwake {}", name), argv.subspan(words));
    }
  }
  const std::string_view first = argv.size() > 1 ? argv[1] : "--help";
  if (first == "--version" || first == "-V") return print_and_finish(kVersionLine);
  const auto is_help = [](std::string_view word) {
    return word == "--help" || word == "-h" || word == "help";
  };
  if (is_help(first)) return print_and_finish(overview(commands, ""));
  const std::string group = overview(commands, fmt::format("{} ", first));
  if (!group.empty() && is_help(argv.back())) return print_and_finish(group);
  warn(group.empty() ? fmt::format("there is no command '{}' (see faultwake --help)", first)
                     : fmt::format("'{0}' needs a command (see faultwake {0} --help)", first));
  return kBadUsage;
}

Status print(std::string_view text) {
  return write_all(STDOUT_FILENO, as_bytes(text), "to standard output");
}

void warn(std::string_view message) {
  // A message can quote a report or a path, which must not start a line or drive the terminal.
  const std::string line =
      replace_controls(fmt::format("{}: {}", program_invocation_short_name, message),
                       [](char32_t) { return std::string(" "); });
  std::ignore = write_all(STDERR_FILENO, as_bytes(line + '\n'), "to standard error");
}

}  // namespace fwk::cli

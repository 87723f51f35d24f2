#include "cli/arguments.h"

#include <getopt.h>

#include <array>
#include <deque>

#include "base/text.h"

namespace fwk::cli {
namespace {

/// getopt_long gives a long option as this plus its argument's position, and a short one as itself.
constexpr int kFirstLongOption = 256;
constexpr int kPositional = 1;

bool is_option(const Argument& argument) {
  return argument.names.starts_with('-');
}

bool is_flag(const Argument& argument) {
  return std::holds_alternative<bool*>(argument.target);
}

bool repeats(const Argument& argument) {
  return std::holds_alternative<std::vector<std::string>*>(argument.target);
}

/// The last of its names, which is the long one.
std::string_view main_name(const Argument& argument) {
  return argument.names.substr(argument.names.rfind(',') + 1);
}

std::vector<Argument> with_common_flags(std::span<const Argument> arguments, bool* help,
                                        bool* version) {
  std::vector<Argument> all(arguments.begin(), arguments.end());
  all.push_back({"-h,--help", help, "Print this help and exit"});
  all.push_back({"-V,--version", version, "Print the version and exit"});
  return all;
}

class ArgumentParser {
 public:
  explicit ArgumentParser(std::vector<Argument> arguments)
      : arguments_(std::move(arguments)), is_given_(arguments_.size()) {
    for (size_t position = 0; position < arguments_.size(); ++position) {
      if (is_option(arguments_[position])) declare(position);
    }
    long_options_.push_back({});
  }

  /// Reads on past a mistake, so that `--help` anywhere is seen, and gives the first.
  Status parse(std::span<char*> argv) {
    Status outcome;
    const auto note = [&](Status status) {
      if (outcome) outcome = std::move(status);
    };
    optind = 0;
    const int count = static_cast<int>(argv.size());
    for (int code = 0; (code = getopt_long(count, argv.data(), letters_.c_str(),
                                           long_options_.data(), nullptr)) != -1;) {
      note(take(code, argv[optind - 1]));
    }
    for (int rest = optind; rest < count; ++rest) note(take_positional(argv[rest]));
    for (size_t position = 0; position < arguments_.size(); ++position) {
      const Argument& argument = arguments_[position];
      if (argument.required && !is_given_[position])
        note(invalid("{} is required", main_name(argument)));
    }
    return outcome;
  }

 private:
  void declare(size_t position) {
    const bool takes_value = !is_flag(arguments_[position]);
    for (std::string_view name : split(arguments_[position].names, ',')) {
      if (take_prefix(name, "--")) {
        long_options_.push_back({long_names_.emplace_back(name).c_str(),
                                 takes_value ? required_argument : no_argument, nullptr,
                                 kFirstLongOption + static_cast<int>(position)});
      } else {
        letters_.append({name[1]}).append(takes_value ? ":" : "");
        position_of_letter_.at(name[1]) = position;
      }
    }
  }

  Status take(int code, std::string_view word) {
    if (code == kPositional) return take_positional(optarg);
    if (code == ':') return invalid("{} needs a value", word);
    if (code != '?')
      return set(code >= kFirstLongOption ? code - kFirstLongOption : position_of_letter_.at(code),
                 optarg);
    if (optopt >= kFirstLongOption) return invalid("{} takes no value", take_until(word, '='));
    return invalid("there is no option {}",
                   optopt == 0 ? std::string(word) : std::string{'-', static_cast<char>(optopt)});
  }

  Status take_positional(const char* word) {
    for (size_t position = 0; position < arguments_.size(); ++position) {
      const Argument& argument = arguments_[position];
      if (!is_option(argument) && (!is_given_[position] || repeats(argument)))
        return set(position, word);
    }
    return invalid("the argument '{}' was not expected", word);
  }

  Status set(size_t position, const char* value) {
    const Argument& argument = arguments_[position];
    if (auto* const* flag = std::get_if<bool*>(&argument.target)) {
      **flag = true;
    } else if (auto* const* text = std::get_if<std::string*>(&argument.target)) {
      **text = value;
    } else if (auto* const* list = std::get_if<std::vector<std::string>*>(&argument.target)) {
      if (!is_given_[position]) (*list)->clear();
      (*list)->emplace_back(value);
    } else if (const auto number = parse_integer<int64_t>(value)) {
      *std::get<int64_t*>(argument.target) = *number;
    } else {
      return invalid("{} takes a whole number, not '{}'", main_name(argument), value);
    }
    is_given_[position] = true;
    return {};
  }

  const std::vector<Argument> arguments_;
  std::vector<bool> is_given_;
  /// "-" keeps positional arguments in their places, and ":" keeps getopt_long from printing.
  std::string letters_ = "-:";
  std::array<size_t, 128> position_of_letter_{};
  std::deque<std::string> long_names_;
  std::vector<option> long_options_;
};

std::string default_of(const Argument& argument) {
  if (auto* const* text = std::get_if<std::string*>(&argument.target)) return **text;
  auto* const* number = std::get_if<int64_t*>(&argument.target);
  return number != nullptr && **number != 0 ? std::to_string(**number) : "";
}

std::string help_line(const Argument& argument) {
  constexpr size_t kColumn = 28;
  std::string head(argument.names);
  if (!argument.value_name.empty()) head += fmt::format(" {}", argument.value_name);
  if (repeats(argument)) head += " ...";
  if (head.size() >= kColumn) head += '\n' + std::string(kColumn + 2, ' ');
  const std::string initial = default_of(argument);
  return fmt::format("  {:<{}}{}{}\n", head, kColumn, argument.help,
                     initial.empty() ? "" : fmt::format(" (default: {})", initial));
}

}  // namespace

Result<Request> parse_arguments(std::span<const Argument> arguments, std::span<char*> argv) {
  bool help = false;
  bool version = false;
  const Status parsed = ArgumentParser(with_common_flags(arguments, &help, &version)).parse(argv);
  if (help) return Request::kHelp;
  if (version) return Request::kVersion;
  FWK_CHECK(parsed);
  return Request::kRun;
}

std::string help_text(const Usage& usage, std::string_view program) {
  std::string synopsis;
  std::string positionals;
  std::string options;
  for (const Argument& argument : with_common_flags(usage.arguments, nullptr, nullptr)) {
    (is_option(argument) ? options : positionals) += help_line(argument);
    if (is_option(argument)) {
      if (argument.required)
        synopsis += fmt::format(" {} {}", main_name(argument), argument.value_name);
    } else {
      const std::string word = fmt::format("{}{}", argument.names, repeats(argument) ? "..." : "");
      synopsis += argument.required ? ' ' + word : " [" + word + ']';
    }
  }
  return fmt::format("{}\nUsage: {} [OPTIONS]{}\n\n{}Options:\n{}\nExample:\n  {}\n", usage.summary,
                     program, synopsis,
                     positionals.empty() ? "" : "Arguments:\n" + positionals + '\n', options,
                     usage.example);
}

}  // namespace fwk::cli

#include "signature/java.h"

#include <re2/re2.h>

#include <algorithm>

#include "signature/python_text.h"

namespace fwk::signature {
namespace {

constexpr std::string_view kBadTrace = "EMPTY: Java stack trace not in expected format";
constexpr std::string_view kBadException = "EMPTY: Java exception not in expected format";

std::string join_present(std::string_view first, std::string_view separator,
                         std::string_view second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : separator, second);
}

/// A message can run over many lines and hold anything, so only what reads as code is taken.
std::string public_trace_signature(const std::vector<std::string_view>& lines) {
  static const RE2 thrown(R"re(^(?:Exception in thread "[^"]*" )?)re"
                          R"(((?:[a-z][\w$]*\.)+[A-Z][\w$]*|[\w$.]*(?:Exception|Error))(?::|$))");
  static const RE2 call(R"(at (?:[\w.@-]*/)*([\w$]+\.[\w$.<>-]+)\(([\w$ .-]*)(?::\d+)?\))");
  std::string type;
  if (!RE2::PartialMatch(python_strip(lines[0]), thrown, &type)) return std::string(kBadTrace);
  std::string method;
  std::string file;
  const bool has_call = std::any_of(lines.begin() + 1, lines.end(), [&](std::string_view line) {
    return RE2::FullMatch(python_strip(line), call, &method, &file);
  });
  return has_call ? fmt::format("{}: at {}({})", type, method, file) : type;
}

std::string quoting_trace_signature(const std::vector<std::string_view>& lines,
                                    std::vector<std::string>& notes) {
  static const RE2 address("@[0-9a-f]{8}");
  static const RE2 line_number(R"(\.java:\p{Nd}+\)$)");
  std::string_view first = python_strip(lines[0]);
  const std::string_view type = python_strip(take_until(first, ':'));
  std::string description(python_strip(first));
  RE2::GlobalReplace(&description, address, "@<addr>");
  std::string method(lines.size() > 1 ? python_strip(lines[1]) : "");
  RE2::Replace(&method, line_number, ".java)");
  if (method.empty()) notes.emplace_back("the Java stack trace has no second line");

  const std::string_view separator = description.ends_with("<addr>") ? ": " : " ";
  std::string whole = join_present(type, ": ", join_present(description, separator, method));
  if (first_characters(whole, 255).size() == whole.size()) return whole;
  notes.emplace_back("the Java exception's description was too long to keep");
  return fmt::format("{}: {}", type, method);
}

std::string exception_signature(const JavaException& exception) {
  if (exception.malformed) return std::string(kBadException);
  const std::string_view type = exception.type.value_or("");
  std::string text = type.empty() ? std::string(exception.type.value_or("None"))
                                  : join_present(exception.module, ".", type);
  if (!exception.call) return text;
  const std::string method = join_present(exception.call->module, ".", exception.call->function);
  if (method.empty()) return text + ": at unknown";
  const std::string_view file = exception.call->filename;
  return fmt::format("{}: at {}{}", text, method, file.empty() ? "" : fmt::format("({})", file));
}

}  // namespace

bool sign_java(const Dialect& dialect, const Crash& crash, Signature& signature) {
  if (crash.malformed_java_stack_trace) {
    signature.text = kBadTrace;
  } else if (!crash.java_stack_trace.empty()) {
    const std::vector<std::string_view> lines = python_lines(crash.java_stack_trace);
    signature.text = dialect.is_public ? public_trace_signature(lines)
                                       : quoting_trace_signature(lines, signature.notes);
  } else if (crash.java_exception) {
    signature.text = exception_signature(*crash.java_exception);
  } else {
    return false;
  }
  return true;
}

}  // namespace fwk::signature

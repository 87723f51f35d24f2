#include "signature/shutdown_timeout.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "signature/python_text.h"

namespace fwk::signature {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

std::string python_quoted(std::string_view text) {
  const char quote = contains(text, "'") && !contains(text, "\"") ? '"' : '\'';
  std::string quoted(1, quote);
  for (const char c : text) {
    if (const size_t named = std::string_view("\n\r\t").find(c); named != std::string_view::npos) {
      quoted.append("\\").append(1, "nrt"[named]);
    } else if (static_cast<uint8_t>(c) < ' ' || c == 0x7f) {
      quoted += fmt::format("\\x{:02x}", int{c});
    } else {
      quoted.append(c == quote || c == '\\' ? "\\" : "").append(1, c);
    }
  }
  return quoted + quote;
}

std::string python_repr(element value) {
  std::vector<std::string> items;
  switch (value.type()) {
    case element_type::STRING: return python_quoted(value.get_string().value_unsafe());
    case element_type::NULL_VALUE: return "None";
    case element_type::BOOL: return value.get_bool().value_unsafe() ? "True" : "False";
    case element_type::DOUBLE: {
      const std::string number = fmt::format("{}", value.get_double().value_unsafe());
      return number.find_first_of(".e") == std::string::npos ? number + ".0" : number;
    }
    case element_type::ARRAY:
      for (const element item : simdjson::dom::array(value)) items.push_back(python_repr(item));
      return fmt::format("[{}]", fmt::join(items, ", "));
    case element_type::OBJECT:
      for (const auto [key, item] : simdjson::dom::object(value)) {
        items.push_back(python_quoted(key) + ": " + python_repr(item));
      }
      return fmt::format("{{{}}}", fmt::join(items, ", "));
    default: return simdjson::to_string(value);
  }
}

/// What iterating over `conditions` gives in Python, which also walks a dictionary or a string.
/// False if a condition lacks its name.
bool list_conditions(element conditions, std::vector<std::string>& names) {
  if (conditions.is_object()) {
    for (const auto [key, item] : simdjson::dom::object(conditions)) names.emplace_back(key);
  } else if (std::string_view text; !conditions.get(text)) {
    for (; !text.empty(); text.remove_prefix(names.back().size())) {
      names.emplace_back(first_characters(text, 1));
    }
  } else if (conditions.is_array()) {
    for (element item : simdjson::dom::array(conditions)) {
      if (item.is_object() && item["name"].get(item)) return false;
      names.push_back(item.get(text) ? python_repr(item) : std::string(text));
    }
  }
  return true;
}

}  // namespace

std::optional<std::string> shutdown_timeout_signature(std::string_view json) {
  thread_local simdjson::dom::parser parser;
  element root;
  if (parser.parse(json.data(), json.size()).get(root)) return "AsyncShutdownTimeout | UNKNOWN";
  if (!root.is_object()) return std::nullopt;
  std::string_view phase;
  if (root["phase"].get(phase)) phase = "(unknown)";

  std::vector<std::string> names;
  if (element conditions; !root["conditions"].get(conditions)) {
    const std::string scalar =
        conditions.is_number() || conditions.is_bool() ? python_repr(conditions) : "0";
    if (scalar != "0" && scalar != "0.0" && scalar != "False") return std::nullopt;
    if (!list_conditions(conditions, names)) names = {"UNKNOWN"};
  }
  if (names.empty()) names = {"(none)"};
  std::ranges::sort(names);
  return fmt::format("AsyncShutdownTimeout | {} | {}", phase, fmt::join(names, ","));
}

}  // namespace fwk::signature

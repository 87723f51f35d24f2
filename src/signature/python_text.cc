#include "signature/python_text.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fwk::signature {
namespace {

constexpr std::array<std::string_view, 19> kWideSpaces = {
    "\u0085", "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003",
    "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200a",
    "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"};

bool continues_character(char byte) {
  return (byte & 0xc0) == 0x80;
}

bool is_python_space(std::string_view character) {
  const auto first = static_cast<uint8_t>(character[0]);
  if (first < 0x80) return (first >= '\t' && first <= '\r') || (first >= 0x1c && first <= ' ');
  return std::ranges::find(kWideSpaces, character) != kWideSpaces.end();
}

size_t line_break_size(std::string_view text) {
  if (text.starts_with("\r\n") || text.starts_with("\u0085")) return 2;
  if (text.starts_with("\u2028") || text.starts_with("\u2029")) return 3;
  return (text[0] >= '\n' && text[0] <= '\r') || (text[0] >= 0x1c && text[0] <= 0x1e) ? 1 : 0;
}

}  // namespace

std::string_view python_strip(std::string_view text) {
  while (!text.empty() && is_python_space(first_characters(text, 1))) {
    text.remove_prefix(first_characters(text, 1).size());
  }
  while (!text.empty() && is_python_space(text.substr(without_last_character(text).size()))) {
    text = without_last_character(text);
  }
  return text;
}

std::vector<std::string_view> python_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    size_t end = 0;
    while (end < text.size() && line_break_size(text.substr(end)) == 0) ++end;
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end);
    if (!text.empty()) text.remove_prefix(line_break_size(text));
  }
  return lines;
}

std::string_view first_characters(std::string_view text, size_t count) {
  if (text.size() <= count) return text;
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    ++end;
    while (end < text.size() && continues_character(text[end])) ++end;
  }
  return text.substr(0, end);
}

std::string_view without_last_character(std::string_view text) {
  size_t end = text.empty() ? 0 : text.size() - 1;
  while (end > 0 && continues_character(text[end])) --end;
  return text.substr(0, end);
}

std::string python_hex(std::string_view text) {
  static const RE2 number(R"(\s*[-+]?(?:0[xX]_?)?[[:xdigit:]](?:_?[[:xdigit:]])*\s*)");
  if (!RE2::FullMatch(text, number)) return std::string(text);
  std::string digits = ascii_lower(trim(text));
  const bool negative = digits.starts_with('-');
  std::erase(digits, '_');
  digits.erase(0, digits.find_first_not_of("-+0x"));
  return digits.empty() ? "0x0" : (negative ? "-0x" : "0x") + digits;
}

}  // namespace fwk::signature

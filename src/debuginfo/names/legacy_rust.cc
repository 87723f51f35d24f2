// Rust's first scheme wraps a path in C++'s form, with escapes, and ends it with a hash.

#include <utility>

#include "base/text.h"
#include "base/unicode.h"
#include "debuginfo/names/schemes.h"

namespace fwk::debuginfo {
namespace {

bool is_rust_hash(std::string_view part) {
  return part.size() == 17 && part.front() == 'h' && parse_integer<uint64_t>(part.substr(1), 16);
}

std::optional<std::string> unescaped(std::string_view code) {
  constexpr std::pair<std::string_view, const char*> kEscapes[] = {
      {"SP", "@"}, {"BP", "*"}, {"RF", "&"}, {"LT", "<"},
      {"GT", ">"}, {"LP", "("}, {"RP", ")"}, {"C", ","}};
  for (const auto& [name, text] : kEscapes) {
    if (code == name) return text;
  }
  const auto point = take_prefix(code, "u") ? parse_integer<uint32_t>(code, 16) : std::nullopt;
  if (!point || *point > 0x10ffff) return std::nullopt;
  std::u16string units(1, *point);
  if (*point > 0xffff) {
    units = {static_cast<char16_t>(0xd7c0 + (*point >> 10)),
             static_cast<char16_t>(0xdc00 + (*point & 0x3ff))};
  }
  return utf16_to_utf8(bytes_of_all(units));
}

bool append_rust_part(std::string_view part, std::string& out) {
  if (part.starts_with("_$")) part.remove_prefix(1);
  while (!part.empty()) {
    if (take_prefix(part, "..")) {
      out += "::";
    } else if (take_prefix(part, "$")) {
      const std::optional<std::string> text = unescaped(take_until(part, '$'));
      if (!text) return false;
      out += *text;
    } else {
      out += part.front();
      part.remove_prefix(1);
    }
  }
  return true;
}

}  // namespace

std::optional<std::string> demangle_legacy_rust(std::string_view name) {
  if (!take_prefix(name, "_ZN") || !contains(name, "17h")) return std::nullopt;
  std::string out;
  while (true) {
    const size_t digits = name.find_first_not_of("0123456789");
    const auto size = parse_integer<size_t>(name.substr(0, digits));
    if (!size || digits == std::string_view::npos || *size > name.size() - digits) {
      return std::nullopt;
    }
    const std::string_view part = name.substr(digits, *size);
    name.remove_prefix(digits + *size);
    if ((name == "E" || name.starts_with("E.")) && is_rust_hash(part)) return out;
    if (!out.empty()) out += "::";
    if (!append_rust_part(part, out)) return std::nullopt;
  }
}

}  // namespace fwk::debuginfo

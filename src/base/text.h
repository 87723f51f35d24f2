#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace fwk {

/// Without ASCII white space at either end.
std::string_view trim(std::string_view text);

/// Without a leading UTF-8 byte order mark.
std::string_view without_bom(std::string_view text);

/// Removes and returns all before the first `separator`, which is dropped; all if there is none.
inline std::string_view take_until(std::string_view& text, char separator) {
  const size_t end = text.find(separator);
  const std::string_view piece = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return piece;
}

/// Removes the first line and returns it without its LF or CRLF.
inline std::string_view take_line(std::string_view& text) {
  std::string_view line = take_until(text, '\n');
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

/// Removes `prefix` if the text starts with it.
inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Every piece between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string ascii_lower(std::string_view text);
std::string ascii_upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// The number that is the whole of `text`.
template <std::integral T>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
  T value{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value, base);
  if (failure != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

/// Lower-case hex, two digits for each byte.
std::string to_hex(Bytes bytes);
std::optional<std::vector<uint8_t>> from_hex(std::string_view hex);

/// Lets a hash table with std::string keys be searched by string_view.
struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

}  // namespace fwk

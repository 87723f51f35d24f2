#include "base/unicode.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>

// ICU's code point macros are all in its headers, so nothing of ICU is linked.
// NOLINTBEGIN(bugprone-inc-dec-in-conditions,bugprone-assignment-in-if-condition)

namespace fwk {
namespace {

void append_utf8(std::string& out, UChar32 code_point) {
  std::array<uint8_t, U8_MAX_LENGTH> bytes{};
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code_point);
  out += as_text({bytes.data(), size});
}

UChar32 take_utf8(Bytes utf8, size_t& position) {
  UChar32 code_point = 0;
  const auto size = static_cast<int64_t>(utf8.size());
  auto next = static_cast<int64_t>(position);
  U8_NEXT_OR_FFFD(utf8, next, size, code_point);
  position = next;
  return code_point;
}

}  // namespace

std::string utf16_to_utf8(Bytes utf16, std::endian order) {
  std::u16string units(utf16.size() / 2, 0);
  ByteReader reader(utf16, order);
  for (char16_t& unit : units) unit = reader.u16();

  std::string utf8;
  utf8.reserve(units.size());
  for (size_t i = 0; i < units.size();) {
    UChar32 code_point = 0;
    U16_NEXT_OR_FFFD(units, i, units.size(), code_point);
    if (code_point < 0x80) {
      utf8 += static_cast<char>(code_point);
    } else {
      append_utf8(utf8, code_point);
    }
  }
  return utf8;
}

std::u16string utf8_to_utf16(std::string_view utf8) {
  std::u16string units(utf8.size(), 0);
  size_t size = 0;
  for (size_t i = 0; i < utf8.size();) {
    const UChar32 code_point = take_utf8(as_bytes(utf8), i);
    U16_APPEND_UNSAFE(units, size, code_point);
  }
  units.resize(size);
  return units;
}

std::string to_valid_utf8(std::string_view bytes) {
  if (std::ranges::all_of(as_bytes(bytes), [](uint8_t byte) { return byte < 0x80; })) {
    return std::string(bytes);
  }
  std::string utf8;
  for (size_t i = 0; i < bytes.size();) append_utf8(utf8, take_utf8(as_bytes(bytes), i));
  return utf8;
}

std::string replace_controls(std::string_view bytes, std::string (*replace)(char32_t)) {
  std::string utf8;
  for (size_t i = 0; i < bytes.size();) {
    const UChar32 c = take_utf8(as_bytes(bytes), i);
    // C0 and C1; the line and paragraph separators; the overrides and isolates of direction.
    if (c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
        (c >= 0x2066 && c <= 0x2069)) {
      utf8 += replace(c);
    } else {
      append_utf8(utf8, c);
    }
  }
  return utf8;
}

}  // namespace fwk

// NOLINTEND(bugprone-inc-dec-in-conditions,bugprone-assignment-in-if-condition)

#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace fwk {

// In each of these, what is not valid in the source becomes U+FFFD.

std::string utf16_to_utf8(Bytes utf16, std::endian order = std::endian::little);
std::u16string utf8_to_utf16(std::string_view utf8);
std::string to_valid_utf8(std::string_view bytes);

/// Valid UTF-8, with `replace(character)` in place of each character that could drive a terminal,
/// start a line or reorder the text around it.
std::string replace_controls(std::string_view bytes, std::string (*replace)(char32_t));

}  // namespace fwk

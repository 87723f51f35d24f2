#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fwk::signature {

// Socorro's answers depend on how Python's strings behave. These do the same to UTF-8.

/// `str.strip()`, which knows Unicode's spaces.
std::string_view python_strip(std::string_view text);

/// `str.splitlines()`.
std::vector<std::string_view> python_lines(std::string_view text);

/// `text[:count]`, which counts code points.
std::string_view first_characters(std::string_view text, size_t count);

/// `text[:-1]`.
std::string_view without_last_character(std::string_view text);

/// `hex(int(text, 16))`, or the text itself where that would raise.
std::string python_hex(std::string_view text);

}  // namespace fwk::signature

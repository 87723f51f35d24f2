#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/text.h"

namespace fwk::report {

/// The names of consecutive codes from `first` on, with a space between each two.
struct CodeRun {
  uint32_t first;
  std::string_view names;
};

/// Empty if no run has the code.
inline std::string_view name_of_code(uint32_t code, std::initializer_list<CodeRun> runs) {
  for (auto [next, names] : runs) {
    for (; next <= code && !names.empty(); ++next) {
      const std::string_view name = take_until(names, ' ');
      if (next == code) return name;
    }
  }
  return {};
}

/// `prefix` and `name`, or the code in hex if the name is empty.
inline std::string name_or_hex(std::string_view prefix, std::string_view name, uint32_t code) {
  return name.empty() ? fmt::format("{:#010x}", code) : fmt::format("{}{}", prefix, name);
}

}  // namespace fwk::report

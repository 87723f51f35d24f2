#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "stack/module.h"

namespace fwk::symbols {

/// One function at an address, and the place in its source that was running.
struct SourceFrame {
  std::string_view function;
  /// Empty if the symbols name none.
  std::string_view file;
  std::optional<uint32_t> line;
  /// Where the function begins; for an inlined one, the piece of it that holds the address.
  stack::ModuleOffset start{};
};

/// What symbols say of one address. Its text lives as long as the SymbolFile that gave it.
struct Resolution {
  /// The function that has a frame on the stack.
  SourceFrame outer;
  /// The calls inlined into it, innermost first.
  std::vector<SourceFrame> inlines;
  /// Where the line record that holds the address begins.
  std::optional<stack::ModuleOffset> line_start;
  /// Of `outer`; 0 for a PUBLIC record, which has none.
  uint32_t size = 0;
  uint32_t parameter_size = 0;
};

}  // namespace fwk::symbols

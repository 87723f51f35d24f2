#pragma once

#include <string>
#include <string_view>

#include "stack/module.h"

namespace fwk::symbols {

/// What the MODULE and INFO records at the top of a `.sym` file say. What they lack is empty.
struct Header {
  std::string os;
  std::string cpu;
  stack::Module module;
  std::string url;
};

/// Reads the header from the first few kilobytes of a file.
Header parse_header(std::string_view start);

}  // namespace fwk::symbols

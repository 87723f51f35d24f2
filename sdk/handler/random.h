#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "base/text.h"

namespace fwk::handler {

/// An even number of hex digits that nobody can guess.
inline std::string random_hex(size_t digits) {
  std::vector<uint8_t> bytes(digits / 2);
  arc4random_buf(bytes.data(), bytes.size());
  return to_hex(bytes);
}

}  // namespace fwk::handler

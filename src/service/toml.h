#pragma once

#include <string_view>

#include "base/json_tree.h"

namespace fwk::service {

/// A date or time becomes text. An error names the line.
Result<JsonTree> parse_toml(std::string_view text);

}  // namespace fwk::service

#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "query/time.h"

namespace fwk::store {

/// A random UUID that ends, as Socorro's do, in `0` and the day as `yymmdd`.
std::string new_crash_id(query::Micros received);

/// Takes an id in any letter case, with or without `bp-`. What it gives is safe in a path.
Result<std::string> parse_crash_id(std::string_view text);

/// "20270102", for an id that `parse_crash_id` gave.
std::string day_of(std::string_view crash_id);

}  // namespace fwk::store

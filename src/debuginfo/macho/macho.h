#pragma once

#include <string_view>

#include "debuginfo/model/object.h"

namespace fwk::debuginfo::macho {

bool has_magic(Bytes start);

/// One object, or one for each slice of a fat file.
Result<Objects> parse(Bytes file, std::string_view name);

}  // namespace fwk::debuginfo::macho

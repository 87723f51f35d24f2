#pragma once

#include <memory>
#include <string_view>

#include "debuginfo/model/object.h"

namespace fwk::debuginfo::pe {

Result<std::unique_ptr<Object>> parse(Bytes file, std::string_view name);

}  // namespace fwk::debuginfo::pe

#pragma once

#include <optional>
#include <string>

#include "stack/module.h"

namespace fwk::locate {

/// "<debug file>/<debug id>/<name>.sym". None if the module lacks either, or if they could lead
/// outside a store.
std::optional<std::string> breakpad_path(const stack::Module& module);

}  // namespace fwk::locate

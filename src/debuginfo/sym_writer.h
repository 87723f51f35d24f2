#pragma once

#include <functional>

#include "debuginfo/convert.h"

namespace fwk::debuginfo {

/// Gives the module's `.sym` text to `write`, piece by piece and in order, though not always on the
/// caller's thread. The same files always give the same text.
Status write_sym(const ModuleSymbols& module, const Workspace& workspace,
                 const std::function<Status(Bytes)>& write);

}  // namespace fwk::debuginfo

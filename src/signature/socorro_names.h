#pragma once

#include <string>

#include "signature/crash.h"
#include "signature/rules.h"

namespace fwk::signature {

/// Appends Socorro's name for `source.function`. False where Socorro's code would raise.
bool append_socorro_name(const Source& source, const PatternList& with_line_numbers,
                         std::string& out);

}  // namespace fwk::signature

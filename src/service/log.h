#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace fwk::service {

enum class Level { kInfo, kWarning, kError };

/// Writes one line of JSON to standard error. Give it nothing that is protected.
void log(Level level, std::string_view message,
         std::initializer_list<std::pair<std::string_view, std::string_view>> details = {});

/// Logs the error, if `outcome` is one, unless it was just logged. Gives whether it succeeded.
bool logged(std::string_view activity, const Status& outcome);

}  // namespace fwk::service

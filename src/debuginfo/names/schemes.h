#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fwk::debuginfo {

// Each gives nothing for a name that is not valid in its scheme.

std::optional<std::string> demangle_itanium(std::string_view name);
std::optional<std::string> demangle_legacy_rust(std::string_view name);

}  // namespace fwk::debuginfo

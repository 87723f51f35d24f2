#pragma once

#include <cstdint>
#include <string_view>

namespace fwk::report {

// Each is empty for a number that has no name.

std::string_view ntstatus_name(uint32_t status);
std::string_view windows_error_name(uint32_t error);
/// The argument of `__fastfail`, without its `FAST_FAIL_` prefix.
std::string_view fast_fail_name(uint32_t code);

}  // namespace fwk::report

#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace fwk::debuginfo {

/// Joins parts of a path from any operating system. An absolute part drops those before it, and
/// `.` and `..` are resolved, so that one file has one name however it was included.
std::string join_source_path(std::initializer_list<std::string_view> parts);

}  // namespace fwk::debuginfo

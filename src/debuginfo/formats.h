#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "debuginfo/model/object.h"

namespace fwk::debuginfo {

std::optional<Format> format_of(Bytes start);

/// The objects in a file of any format. They point into `file`.
Result<Objects> parse_objects(Bytes file, std::string_view path);

/// The same for a file on disk, which they keep mapped. An error names the file.
Result<Objects> open_objects(const std::string& path);

}  // namespace fwk::debuginfo

#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace fwk {

/// What follows the last `/` or `\`: reports hold paths from every operating system.
std::string_view base_name(std::string_view path);

/// The folder that holds a local path; "." for a bare name.
std::string parent_folder(std::string_view path);

/// True if `name`, which may come from a report or an archive, can only name an entry directly
/// inside a folder.
bool is_plain_name(std::string_view name);

/// The folder of the running executable.
Result<std::string> executable_folder();

/// The `lib/faultwake` folder beside that one, in the build tree and when installed.
Result<std::string> private_library_folder();

}  // namespace fwk

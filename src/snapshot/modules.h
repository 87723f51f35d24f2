#pragma once

#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "snapshot/snapshot.h"

namespace fwk::snapshot {

/// Stands in for a name that is empty or cannot be read.
inline constexpr std::string_view kUnnamedModule = "<unnamed>";

/// Sets the ids of an ELF module, whose `code_file` is set.
void set_build_id(LoadedModule& module, Bytes build_id);

/// Numbers the modules in their present order, then sorts them. One that is empty or repeats
/// another is dropped.
void arrange(std::vector<LoadedModule>& modules);

}  // namespace fwk::snapshot

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "debuginfo/model/function.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo::pdb {

Result<std::unique_ptr<Object>> parse(Bytes file, std::string_view name);

/// Every function of an object that `parse` gave, in the order of the linker's inputs.
std::vector<Function> read_functions(const Object& object, const SymbolTable& symbols,
                                     Workspace& workspace, const OnProgress& advance);

}  // namespace fwk::debuginfo::pdb

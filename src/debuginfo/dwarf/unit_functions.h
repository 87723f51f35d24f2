#pragma once

#include <vector>

#include "debuginfo/dwarf/line_table.h"
#include "debuginfo/dwarf/unit.h"
#include "debuginfo/model/function.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo::dwarf {

/// The functions of a unit whose nodes are read, with their lines and inlined calls. `module` is
/// the object that says where code is. Code that has lines but no entry, as assembly may, is named
/// from `symbols`.
std::vector<Function> read_unit_functions(const Unit& unit, LineTable& lines, const Object& module,
                                          const SymbolTable& symbols);

}  // namespace fwk::debuginfo::dwarf

#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "debuginfo/model/function.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo::dwarf {

/// The other files that an object's DWARF may point into.
struct Companions {
  /// What dwz moved out.
  const Object* supplement = nullptr;
  /// `.dwo` and `.dwp` files that are at hand.
  std::vector<const Object*> split_files;
  /// Opens the files that may be the `.dwo` of that name, compiled in that folder. Any thread may
  /// call it.
  std::function<Objects(std::string_view folder, std::string_view name)> find_split_files;
};

/// Every function that an object's DWARF describes, in the order of its units. A damaged unit
/// costs only itself, and leaves a warning.
Result<std::vector<Function>> read_functions(const Object& object, const Companions& companions,
                                             const SymbolTable& symbols, Workspace& workspace,
                                             const OnProgress& advance);

}  // namespace fwk::debuginfo::dwarf

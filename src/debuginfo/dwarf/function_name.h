#pragma once

#include <string>
#include <string_view>

#include "debuginfo/dwarf/dwarf_file.h"

namespace fwk::debuginfo::dwarf {

/// What an entry, and the entries that it completes, say of a function's name.
struct FunctionName {
  /// GCC gives none to functions that are local to their file.
  std::string_view linkage;
  std::string_view plain;
  /// The last of those entries, which lies in the function's scope.
  EntryPlace declaration;

  static FunctionName of(EntryPlace place);

  /// The name to show, given the symbols at the function's code. It may be mangled, or empty.
  std::string best(std::span<const Symbol> symbols) const;

 private:
  /// `plain` behind the names of its namespaces and classes.
  std::string qualified() const;
};

/// Where a reference in `unit` leads; to no unit if it can't be followed.
EntryPlace follow(const Unit& unit, Value reference);

}  // namespace fwk::debuginfo::dwarf

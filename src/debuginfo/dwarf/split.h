#pragma once

#include <map>
#include <memory>
#include <optional>

#include "debuginfo/dwarf/dwarf_file.h"

namespace fwk::debuginfo::dwarf {

/// A `.dwo` file, or a `.dwp` package of many: the halves of units that the linker never saw.
class SplitFile {
 public:
  /// `object` must outlive it.
  static Result<SplitFile> load(const Object& object, Workspace& workspace);

  /// The other half of `skeleton`, if this file has it.
  std::optional<Unit> unit_for(const Unit& skeleton) const;

 private:
  Status read_package_index(const Section& section);

  std::unique_ptr<DwarfFile> file_;
  /// Each unit's part of the sections, by its id. Empty unless this is a package.
  std::map<uint64_t, Sections> parts_;
};

}  // namespace fwk::debuginfo::dwarf

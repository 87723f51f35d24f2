#pragma once

#include <string>
#include <vector>

#include "debuginfo/dwarf/reader.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo {

/// Which files to read.
struct Selection {
  /// Files of one module. A dSYM bundle stands for the files in it.
  std::vector<std::string> paths;
  /// Either chooses a slice of a fat file. Any other file must agree with them.
  std::string debug_id;
  std::string arch;
  /// False keeps to `paths`, whatever other files they name.
  bool may_search = true;
  /// Searched ahead of /usr/lib/debug.
  std::vector<std::string> debug_folders;
};

/// The files that describe one module.
struct ModuleFiles {
  /// Opens the selected files, refuses those that do not belong together, and looks for the rest.
  /// `selection` must outlive the result.
  static Result<ModuleFiles> open(const Selection& selection, Workspace& workspace);

  /// The binary first, if it is there, then its debug files.
  Objects members;
  /// Owns what `companions` points to.
  Objects auxiliaries;
  dwarf::Companions companions;
};

/// The debug ids of the modules in a file or a dSYM bundle.
Result<std::vector<std::string>> debug_ids_in(const std::string& path);

}  // namespace fwk::debuginfo

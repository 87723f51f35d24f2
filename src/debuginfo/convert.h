#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "debuginfo/model/function.h"
#include "debuginfo/module_files.h"

namespace fwk::debuginfo {

/// A name for code of unknown size.
struct Public {
  uint64_t offset;
  TextId name;
  uint32_t parameter_size;
  bool is_folded;
};

/// All that a `.sym` file says. Its names are in the workspace that made it.
struct ModuleSymbols {
  Identity identity;
  /// Sorted and disjoint.
  std::vector<Function> functions;
  /// Sorted, and outside every function.
  std::vector<Public> publics;
  std::string stack_records;
};

enum class SymDialect {
  kStandard,
  kExtended,  ///< With DWARF expressions and signal frames, which only Faultwake reads.
};

/// Reads a module's files, on every core. What it had to do without is in the workspace's warnings.
Result<ModuleSymbols> convert(const ModuleFiles& files, SymDialect dialect, Workspace& workspace,
                              const OnProgress& advance);

}  // namespace fwk::debuginfo

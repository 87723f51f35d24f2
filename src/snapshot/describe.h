#pragma once

#include <string>

#include "snapshot/snapshot.h"

namespace fwk::snapshot {

/// A minidump's processor: "family 6 model 70 stepping 1". Empty for a CPU that has no such record.
std::string describe_cpu(const System& system);

/// Whether that system's modules have four 16-bit numbers as their version.
bool packs_versions(Os os);

/// "1.2.3.4"; empty if the module has no version.
std::string describe_version(const LoadedModule& module, bool is_packed);

}  // namespace fwk::snapshot

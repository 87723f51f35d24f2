#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/reason.h"
#include "snapshot/snapshot.h"

// How the stackwalkers spell the facts of a snapshot.

namespace fwk::report {

/// "Windows NT", "Linux", "Mac OS X" and so on.
std::string os_name(const snapshot::System& system);
std::string os_version(const snapshot::System& system, Dialect dialect = Dialect::kRustMinidump);

/// "amd64", "arm64" and so on.
std::string cpu_name(const snapshot::System& system);
/// "family 6 model 70 stepping 1"; empty if the snapshot does not say.
std::string cpu_description(const snapshot::Snapshot& snapshot);

/// Empty if the module has none.
std::string module_version(const snapshot::System& system, const snapshot::LoadedModule& module,
                           Dialect dialect = Dialect::kRustMinidump);
/// All zeros for an id that is all zeros, and in rust-minidump's dialect for none at all.
std::string_view debug_id_of(const snapshot::LoadedModule& module, Dialect dialect);

/// None if Breakpad would say that nothing crashed.
std::optional<std::string> breakpad_reason(const snapshot::Snapshot& snapshot);

std::string assertion_text(const snapshot::Assertion& assertion);

/// Seconds from the start of the process to the snapshot.
std::optional<uint64_t> uptime_of(const snapshot::Snapshot& snapshot);

struct NamedRegister {
  std::string_view name;
  stack::Register number;
};

/// The registers that reports show, in their order.
std::vector<NamedRegister> shown_registers(stack::Cpu cpu, Dialect dialect);

}  // namespace fwk::report

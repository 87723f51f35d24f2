#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>

#include "snapshot/live/process.h"
#include "wire/minidump_writer.h"

namespace fwk::snapshot::live {

struct Crash {
  pid_t thread = 0;
  siginfo_t signal{};
};

/// Copies all that a minidump needs, so that the process can go on before the dump is written.
wire::DumpContents capture(const Process& process, const std::optional<Crash>& crash);

}  // namespace fwk::snapshot::live

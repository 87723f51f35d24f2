#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "snapshot/live/process.h"

namespace fwk::snapshot::live {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

/// Which of a process's memory goes into its dump. The ranges may overlap and come in any order.
std::vector<AddressRange> memory_to_save(const Process& process, pid_t requesting_thread);

}  // namespace fwk::snapshot::live

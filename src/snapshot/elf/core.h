#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "snapshot/snapshot.h"

namespace fwk::snapshot::elf {

/// Reads a Linux core file, as the kernel, gdb or QEMU writes it.
Result<Snapshot> read_core(Bytes file);

}  // namespace fwk::snapshot::elf

#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "snapshot/snapshot.h"

namespace fwk::snapshot {

/// Reads a minidump, microdump or ELF core file, telling which by its content. The snapshot points
/// into `file`, whose saved memory is not touched. A damaged part costs only that part, and is
/// listed in `Snapshot::damage`.
Result<Snapshot> read_snapshot(Bytes file);

}  // namespace fwk::snapshot

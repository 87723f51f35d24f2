#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "snapshot/snapshot.h"

namespace fwk::snapshot::minidump {

Result<Snapshot> read(Bytes bytes);

}  // namespace fwk::snapshot::minidump

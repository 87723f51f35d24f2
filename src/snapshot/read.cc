#include "snapshot/read.h"

#include "snapshot/minidump/file.h"
#include "snapshot/minidump/read.h"

namespace fwk::snapshot {

Result<Snapshot> read_snapshot(Bytes file) {
  if (file.empty()) return invalid("the file is empty");
  if (minidump::File::has_signature(file)) return minidump::read(file);
  return invalid("not a minidump, microdump or core file");
}

}  // namespace fwk::snapshot

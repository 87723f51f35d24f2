#include "snapshot/minidump/read.h"
#include "snapshot_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  check_snapshot(fwk::snapshot::minidump::read({data, size}));
  return 0;
}

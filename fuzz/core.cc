#include "snapshot/elf/core.h"

#include "snapshot_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  check_snapshot(fwk::snapshot::elf::read_core({data, size}));
  return 0;
}

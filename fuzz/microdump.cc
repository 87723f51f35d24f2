#include "snapshot/microdump.h"

#include "snapshot_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  check_snapshot(fwk::snapshot::read_microdump(fwk::as_text({data, size})));
  return 0;
}

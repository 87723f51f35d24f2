#include "snapshot/listing/list_streams.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::ignore = fwk::snapshot::list_streams({data, size}, size % 2 == 0,
                                            [](std::string_view) { return fwk::Status(); });
  return 0;
}

#include "debuginfo/names/demangle.h"

#include "base/bytes.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fwk::debuginfo;
  const std::string_view name = without_clone_suffix(fwk::as_text({data, size}));
  if (demangle(name).empty() != name.empty()) __builtin_trap();
  return 0;
}

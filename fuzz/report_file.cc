// A stored report, and the JSON that describes it.

#include "store/report_file.h"

#include "store/crash_id.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fwk;
  if (const auto report = store::parse_report_file({data, size})) {
    std::ignore = store::parse_crash_id(report->id);
  }
  if (const auto tree = JsonTree::parse(as_text({data, size}))) {
    if (!JsonTree::parse(tree->to_json())) __builtin_trap();
  }
  return 0;
}

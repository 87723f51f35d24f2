#include "report/report.h"

namespace fwk::report {

Report analyse(const snapshot::Snapshot& snapshot, const unwind::Walk& walk, Depth depth) {
  Report report{snapshot, walk, analyse_crash(snapshot, depth),
                std::vector<bool>(snapshot.modules.size())};
  for (const std::vector<unwind::Frame>& frames : walk.threads) {
    for (const unwind::Frame& frame : frames) {
      if (frame.module != nullptr)
        report.is_on_a_stack[frame.module - snapshot.modules.data()] = true;
    }
  }
  return report;
}

}  // namespace fwk::report

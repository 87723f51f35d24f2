#include "service/worker/worker.h"

#include "cli/commands.h"

namespace fwk::cli {
namespace {

class WorkerCommand final : public Command {
 public:
  Usage usage() override { return {"worker", "", "faultwake serve"}; }

  Result<int> run() override {
    FWK_CHECK(service::serve_as_worker());
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> worker_command() {
  return std::make_unique<WorkerCommand>();
}

}  // namespace fwk::cli

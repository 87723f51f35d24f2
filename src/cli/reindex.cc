#include <filesystem>

#include "cli/commands.h"
#include "cli/server_options.h"
#include "store/data_folder.h"

namespace fwk::cli {
namespace {

class Reindex final : public Command {
 public:
  Usage usage() override {
    return {"reindex",
            "Drop a stopped server's search index, which it then rebuilds from raw reports",
            "faultwake reindex --data /var/lib/faultwake", options_.arguments({})};
  }

  Result<int> run() override {
    FWK_TRY(const service::Config config, options_.load());
    FWK_TRY(const store::DataFolder folder, store::DataFolder::open_existing(config.data));
    FWK_TRY(const UniqueFd lock, folder.lock());
    std::error_code failure;
    std::filesystem::remove_all(folder.search(), failure);
    if (failure) return invalid("cannot remove {}: {}", folder.search(), failure.message());
    FWK_CHECK(print("The server will rebuild its index when it starts.\n"));
    return 0;
  }

 private:
  ServerOptions options_;
};

}  // namespace

std::unique_ptr<Command> reindex_command() {
  return std::make_unique<Reindex>();
}

}  // namespace fwk::cli

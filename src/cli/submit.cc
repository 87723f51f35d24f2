#include "cli/commands.h"
#include "cli/upload.h"

namespace fwk::cli {
namespace {

class Submit final : public Command {
 public:
  Usage usage() override {
    return {"submit",
            "Send a crash report to a server, and print its crash id",
            "faultwake submit --url http://127.0.0.1:8000 crash.dmp ProductName=Shop Version=1.2",
            {{"--url", &url_, "The server's address", "URL", true},
             {"DUMP", &dump_, "A minidump, microdump or core file", "", true},
             {"ANNOTATIONS", &annotations_, "What to say about the crash", "KEY=VALUE"}}};
  }

  Result<int> run() override {
    FWK_TRY(const stack::Annotations annotations, parse_annotations(annotations_));
    FWK_TRY(const std::string id, upload_report(url_, dump_, annotations));
    FWK_CHECK(print(id + '\n'));
    return 0;
  }

 private:
  std::string url_;
  std::string dump_;
  std::vector<std::string> annotations_;
};

}  // namespace

std::unique_ptr<Command> submit_command() {
  return std::make_unique<Submit>();
}

}  // namespace fwk::cli

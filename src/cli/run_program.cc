#include <cstdlib>
#include <future>

#include "base/atomic_file.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/upload.h"
#include "handler/supervisor.h"

namespace fwk::cli {
namespace {

std::string default_database() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state != '\0') return fmt::format("{}/faultwake/reports", state);
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fmt::format("{}/.local/state/faultwake/reports", home)
                                          : "";
}

void send_report(const std::string& url, const handler::Report& report) {
  const Result<std::string> id = upload_report(url, report.path, report.annotations);
  if (!id)
    return warn(fmt::format("{} is kept but was not sent: {}", report.path, id.error().message));
  warn(fmt::format("{} was sent; its crash id is {}", report.path, *id));
  const Status noted =
      write_file(report.path + ".sent", as_bytes(*id + '\n'), Durability::kCached, 0600);
  if (!noted) warn(noted.error().message);
}

class RunProgram final : public Command {
 public:
  Usage usage() override {
    return {
        "run",
        "Run an unmodified program, and save a report if it or one of its children crashes",
        "faultwake run --url http://127.0.0.1:8000 --annotation Version=1.2 -- ./shop --port 80",
        {{"PROGRAM", &command_, "After --, the program and its arguments", "", true},
         {"--url", &url_, "Also send each report to this server", "URL"},
         {"--database", &database_, "Where reports are kept", "DIR"},
         {"--annotation", &annotations_, "Put this in every report", "KEY=VALUE"}}};
  }

  Result<int> run() override {
    if (database_.empty()) return invalid("there is no folder to keep reports in: give --database");
    FWK_TRY(stack::Annotations annotations, parse_annotations(annotations_));
    annotations.emplace("ProductName", base_name(command_.front()));
    FWK_TRY(const auto reporter,
            handler::Reporter::create(database_, std::move(annotations),
                                      [&](const auto& report) { on_report(report); }));
    FWK_TRY(const int status, handler::supervise(command_, reporter, warn));
    uploads_.clear();
    return handler::end_like(status);
  }

 private:
  void on_report(const Result<handler::Report>& report) {
    if (!report) return warn("a crash was not reported: " + report.error().message);
    warn(fmt::format("{} crashed with {}; the report is {}", report->program, report->signal,
                     report->path));
    if (url_.empty()) return;
    std::erase_if(uploads_, [](const auto& upload) {
      return upload.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    uploads_.push_back(std::async(std::launch::async, send_report, url_, *report));
  }

  std::vector<std::string> command_;
  std::string url_;
  std::string database_ = default_database();
  std::vector<std::string> annotations_;
  /// Destroying one waits for it. A slow server holds up neither signals nor other crashes.
  std::vector<std::future<void>> uploads_;
};

}  // namespace

std::unique_ptr<Command> run_program_command() {
  return std::make_unique<RunProgram>();
}

}  // namespace fwk::cli

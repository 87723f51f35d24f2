#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/mapped_file.h"
#include "cli/command.h"
#include "locate/locator.h"
#include "report/human.h"
#include "report/json.h"

namespace fwk::cli {

/// Whose defaults, layout and exit codes the stackwalker has.
enum class Persona { kOwn, kRustMinidump, kBreakpad, kBreakpadDump, kSocorro };

std::unique_ptr<Command> stackwalk_command_as(Persona persona);

enum class ReportFormat {
  kHuman,
  kJson,
  kJsonLines,
  kPipe,
  kHybrid,
  kSocorroJson,
  kSocorroHybrid,
  kStreams
};

/// What the command line asks for.
struct StackwalkPlan {
  Persona persona = Persona::kOwn;
  ReportFormat format = ReportFormat::kHuman;
  /// One, but for kJsonLines.
  std::vector<std::string> dumps;
  locate::Options symbols;
  bool has_symbol_sources = false;
  report::SideData side_data;
  report::HumanOptions human;
  report::JsonOptions json;
  /// Standard output if empty.
  std::string output_file;
  /// Where JSON goes as well, if anywhere.
  std::string cyborg_file;
  /// Zero is one for each core.
  size_t jobs = 0;
  bool warns = true;
  bool names_missing_symbols = false;
  bool shows_progress = true;
};

/// Gives the exit code; it may end the process itself, to save freeing the walk.
Result<int> walk_one(const StackwalkPlan& plan);
Result<int> walk_many(const StackwalkPlan& plan);
Result<int> list_streams(const StackwalkPlan& plan);

/// A dump that has been read, walked and analysed.
class WalkedDump {
 public:
  static Result<std::unique_ptr<WalkedDump>> open(const std::string& path,
                                                  const StackwalkPlan& plan,
                                                  locate::Locator& locator);

  WalkedDump(MappedFile file, snapshot::Snapshot snapshot, const StackwalkPlan& plan,
             locate::Locator& locator);
  WalkedDump(const WalkedDump&) = delete;

  const report::Report& report() const { return report_; }

 private:
  const MappedFile file_;
  const snapshot::Snapshot snapshot_;
  const unwind::Walk walk_;
  report::Report report_;
};

/// Creates or empties a file, unless it is one of the dumps.
Result<UniqueFd> create_output_file(const std::string& path, std::span<const std::string> dumps);

/// A file or standard output, which remembers its first failure.
class Destination {
 public:
  static Result<Destination> open(const std::string& path, const StackwalkPlan& plan);

  void write(std::string_view text);
  /// True once writing has failed, or the reader of a pipe has gone.
  bool is_closed() const { return is_closed_; }
  /// A reader that has gone, such as `head`, is no failure.
  const Status& status() const { return status_; }

 private:
  UniqueFd file_;
  std::string name_ = "to standard output";
  Status status_;
  bool is_closed_ = false;
};

}  // namespace fwk::cli

#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "snapshot/live/capture.h"
#include "stack/event.h"

namespace fwk::handler {

/// A crash that is on disk.
struct Report {
  std::string path;
  /// The file name of the program that crashed, and the signal: "SIGSEGV".
  std::string program;
  std::string signal;
  stack::Annotations annotations;
};

/// Turns crashes into files in a folder, and tells a listener how each went.
class Reporter {
 public:
  using Listener = std::function<void(const Result<Report>&)>;

  /// Makes the folder if need be. `annotations` go into every report.
  static Result<Reporter> create(std::string folder, stack::Annotations annotations,
                                 Listener listener);

  void report(const snapshot::live::Process& process, const snapshot::live::Crash& crash,
              stack::Annotations annotations) const;
  void fail(const Error& error) const { listener_(error); }

 private:
  Reporter() = default;

  std::string folder_;
  stack::Annotations annotations_;
  Listener listener_;
};

/// Writes a minidump that only its owner can read.
Status save_dump(const wire::DumpContents& dump, const std::string& path);

}  // namespace fwk::handler

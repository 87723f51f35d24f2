#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "handler/reporter.h"

namespace fwk::handler {

/// Answers the requests of wire/crash_request.h, from any number of processes. A process can have
/// only itself dumped.
class CrashServer {
 public:
  static Result<CrashServer> listen();

  /// What clients need in `wire::kHandlerVariable`.
  std::string address() const;

  /// Reports crashes until `wake` can be read.
  void serve_until(int wake, const Reporter& reporter);

 private:
  CrashServer() = default;
  void answer(int connection, const Reporter& reporter) const;

  UniqueFd listener_;
  std::string socket_name_;
  std::string secret_;
  /// Those that have not sent their request yet.
  std::vector<UniqueFd> connections_;
};

}  // namespace fwk::handler

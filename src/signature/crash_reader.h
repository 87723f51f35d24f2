#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"
#include "signature/crash.h"

namespace fwk::signature {

/// Reads Socorro's crash data, a processed crash, or the stackwalker's JSON. For one thread at a
/// time.
class CrashReader {
 public:
  CrashReader();
  ~CrashReader();

  /// The crash and its text belong to the reader, and last until the next call.
  Result<const Crash*> read(std::string_view json);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fwk::signature

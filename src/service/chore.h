#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/result.h"

namespace fwk::service {

/// Does some work on a thread of its own: at once, then after each pause, and when woken. A
/// failure is logged. Declare it after all that the work uses.
class Chore {
 public:
  using Work = std::function<Status(const std::stop_token&)>;

  /// `activity` completes "cannot": "apply retention".
  Chore(std::string activity, std::chrono::milliseconds pause, Work work);

  void wake();

 private:
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_due_ = false;
  std::jthread thread_;
};

}  // namespace fwk::service

#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

namespace fwk::cli {

Progress::Progress(std::string activity, uint64_t total)
    : activity_(std::move(activity)), total_(total) {
  if (isatty(STDERR_FILENO) == 0) return;
  display_ = std::jthread([this](const std::stop_token& stop) { show_until(stop); });
}

void Progress::show_until(const std::stop_token& stop) {
  using std::chrono_literals::operator""ms;
  constexpr const char* kEraseLine = "\r\x1b[K";
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  const auto stops_within = [&](std::chrono::milliseconds time) {
    return sleeper.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
  };

  const auto start = std::chrono::steady_clock::now();
  if (stops_within(1000ms)) return;
  do {
    const auto seconds = (std::chrono::steady_clock::now() - start) / 1000ms;
    const uint64_t total = total_;
    const std::string share = total == 0 ? "" : fmt::format(" {}%,", done_ * 100 / total);
    std::fputs(fmt::format("{}{}:{} {} s", kEraseLine, activity_, share, seconds).c_str(), stderr);
  } while (!stops_within(200ms));
  std::fputs(kEraseLine, stderr);
}

}  // namespace fwk::cli

#include "service/chore.h"

#include "service/log.h"

namespace fwk::service {

Chore::Chore(std::string activity, std::chrono::milliseconds pause, Work work)
    : thread_([this, activity = std::move(activity), pause,
               work = std::move(work)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          logged(activity, work(stop));
          std::unique_lock lock(mutex_);
          woken_.wait_for(lock, stop, pause, [&] { return is_due_; });
          is_due_ = false;
        }
      }) {}

void Chore::wake() {
  {
    const std::lock_guard lock(mutex_);
    is_due_ = true;
  }
  woken_.notify_one();
}

}  // namespace fwk::service

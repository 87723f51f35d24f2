#pragma once

#include <sys/types.h>

#include <stop_token>
#include <string>

#include "base/file.h"
#include "query/time.h"
#include "service/worker/tasks.h"

namespace fwk::service {

/// The exit status of a worker that ran into its limit of memory.
inline constexpr int kOutOfMemoryExit = 12;

/// A child process that reads untrusted files, so that none can crash or hang the server. It starts
/// at the first task, and again after one that ended it. For one thread, with which it ends.
class Worker {
 public:
  Worker(const WorkerSetup& setup, double time_limit_seconds)
      : setup_(to_message(setup)), time_limit_seconds_(time_limit_seconds) {}
  Worker(const Worker&) = delete;
  ~Worker() { end(); }

  /// Fails with kTooLarge if the task crashed the process or passed a limit, and with kUnavailable
  /// if it could not be tried. Other errors are the task's own.
  template <typename Task>
  Result<typename Task::Reply> run(const Task& task, const std::stop_token& stop = {}) {
    FWK_TRY(const std::string message, exchange(to_message(Task::kKind, task), stop));
    std::variant<Error, typename Task::Reply> reply;
    ByteReader reader(as_bytes(message));
    decode(reader, reply);
    if (!reader.ok()) return error(ErrorKind::kTooLarge, "the worker's answer is damaged");
    if (reply.index() == 0) return std::get<0>(reply);
    return std::get<1>(std::move(reply));
  }

  /// Ends the process if it has had no task for `idle`.
  void rest(query::Micros idle);

 private:
  Status start(const std::stop_token& stop);
  Result<std::string> exchange(std::string_view request, const std::stop_token& stop);
  /// Gives the status from `waitpid`.
  int end();

  const std::string setup_;
  const double time_limit_seconds_;
  pid_t pid_ = 0;
  UniqueFd socket_;
  query::Micros last_use_ = 0;
};

/// What a worker process runs. It returns when the server has gone.
Status serve_as_worker();

}  // namespace fwk::service

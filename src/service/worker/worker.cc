#include "service/worker/worker.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>

#include "service/worker/channel.h"

namespace fwk::service {
namespace {

Error stopping() {
  return error(ErrorKind::kUnavailable, "the server is stopping");
}

std::string cause_of_death(int status) {
  if (WIFSIGNALED(status))
    return fmt::format("it crashed its worker ({})", strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) == kOutOfMemoryExit) return "it passed the limit of memory";
  return fmt::format("its worker exited with {}", WEXITSTATUS(status));
}

}  // namespace

Status Worker::start(const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return errno_error("cannot start", "a worker");
  }
  socket_ = UniqueFd(ends[0]);
  {
    const UniqueFd theirs(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), kWorkerSocket);
    posix_spawn_file_actions_addclosefrom_np(&actions, kWorkerSocket + 1);
    const std::array<const char*, 3> words = {"faultwake", "worker", nullptr};
    errno = posix_spawn(&pid_, "/proc/self/exe", &actions, nullptr,
                        const_cast<char* const*>(words.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (errno != 0) {
      pid_ = 0;
      return Error{ErrorKind::kUnavailable, errno_error("cannot start", "a worker").message};
    }
  }
  // It answers with what kept it from starting, so that no report is blamed for that.
  std::ignore = send_message(socket_.get(), setup_);
  const Result<std::string> problem =
      receive_message(socket_.get(), [&] { return stop.stop_requested() ? stopping() : Status(); });
  if (problem && problem->empty()) return {};
  end();
  return error(ErrorKind::kUnavailable, "cannot start a worker: {}",
               problem ? *problem : problem.error().message);
}

Result<std::string> Worker::exchange(std::string_view request, const std::stop_token& stop) {
  last_use_ = query::now();
  // One that was killed while idle is no fault of this task's.
  if (pid_ == 0 || !send_message(socket_.get(), request)) {
    end();
    FWK_CHECK(start(stop));
    std::ignore = send_message(socket_.get(), request);
  }
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(time_limit_seconds_);
  Result<std::string> reply = receive_message(socket_.get(), [&]() -> Status {
    if (stop.stop_requested()) return stopping();
    if (std::chrono::steady_clock::now() < deadline) return {};
    return error(ErrorKind::kTooLarge, "it passed the limit of {} seconds", time_limit_seconds_);
  });
  if (reply) return reply;
  const int status = end();
  if (reply.error().kind != ErrorKind::kNotFound) return reply;
  return Error{ErrorKind::kTooLarge, cause_of_death(status)};
}

void Worker::rest(query::Micros idle) {
  if (query::now() - last_use_ > idle) end();
}

int Worker::end() {
  int status = 0;
  if (pid_ != 0) {
    kill(pid_, SIGKILL);
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR);
  }
  pid_ = 0;
  socket_ = UniqueFd();
  return status;
}

}  // namespace fwk::service

#include "crash/client.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "crash/annotations.h"
#include "wire/crash_request.h"

// Calls that are cancellation points go through `syscall`: a crash must not become a thread's exit.

namespace fwk::sdk {
namespace {

constexpr time_t kPatienceSeconds = 30;
constexpr int kMostDescriptorsClosed = 1024;

struct HandlerAddress {
  sockaddr_un socket{AF_UNIX, {}};
  socklen_t socket_size = 0;
  wire::HandlerSecret secret{};
  uid_t user = 0;
};

constinit HandlerAddress handler;
// A process id and not a flag, since a forked child inherits it.
constinit std::atomic<pid_t> reporting_process = 0;
constinit std::array<wire::FaultedThread, 64> later_threads;
constinit std::atomic<size_t> later_thread_count = 0;

uint64_t address_of(const void* pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

// A program that has run out of descriptors is about to die, and can spare some. With a table of
// this thread's own, where the system allows that, the other threads notice nothing.
template <typename Open>
int open_making_room(Open open, int keep) {
  int fd = open();
  if (fd < 0 && errno == EMFILE) unshare(CLONE_FILES);
  for (int spare = STDERR_FILENO + 1; fd < 0 && spare < kMostDescriptorsClosed; ++spare) {
    if (errno != EMFILE && errno != ENFILE) break;
    if (spare != keep) syscall(SYS_close, spare);
    fd = open();
  }
  return fd;
}

bool connect_to_handler(int connection, ucred& peer) {
  const timeval patience = {kPatienceSeconds, 0};
  setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  socklen_t size = sizeof peer;
  return syscall(SYS_connect, connection, &handler.socket, handler.socket_size) == 0 &&
         getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == handler.user;
}

bool send_request(int connection, wire::CrashRequest request, int memory) {
  iovec content = {&request, sizeof request};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof memory)> control{};
  msghdr message = {.msg_iov = &content, .msg_iovlen = 1};
  if (memory >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    *rights = {
        .cmsg_len = CMSG_LEN(sizeof memory), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), &memory, sizeof memory);
  }
  return syscall(SYS_sendmsg, connection, &message, MSG_NOSIGNAL) > 0;
}

void ask_handler(const wire::CrashRequest& request) {
  const int connection =
      open_making_room([] { return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0); }, -1);
  ucred peer{};
  if (connection < 0 || !connect_to_handler(connection, peer)) return;

  const bool was_dumpable = prctl(PR_GET_DUMPABLE) == 1;
  prctl(PR_SET_DUMPABLE, 1);
  prctl(PR_SET_PTRACER, peer.pid);
  const int memory = open_making_room(
      [] { return syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY | O_CLOEXEC); },
      connection);
  if (send_request(connection, request, memory)) {
    // The handler's stopping this thread interrupts the wait.
    char ignored = 0;
    while (syscall(SYS_read, connection, &ignored, 1) < 0 && errno == EINTR) continue;
  }
  if (!was_dumpable) prctl(PR_SET_DUMPABLE, 0);
}

void wait_for_first_crash(const wire::FaultedThread& self) {
  if (const size_t slot = later_thread_count++; slot < later_threads.size())
    later_threads[slot] = self;
  timespec rest = {kPatienceSeconds, 0};
  while (syscall(SYS_nanosleep, &rest, &rest) < 0 && errno == EINTR) continue;
}

}  // namespace

bool set_handler_address(const char* address) {
  const size_t name_size = std::strcspn(address, ":");
  const size_t user_start = name_size + 1 + handler.secret.size() + 1;
  if (name_size + 1 >= sizeof handler.socket.sun_path || std::strlen(address) <= user_start)
    return false;
  std::memcpy(handler.socket.sun_path + 1, address, name_size);
  handler.socket_size = offsetof(sockaddr_un, sun_path) + 1 + name_size;
  std::memcpy(handler.secret.data(), address + name_size + 1, handler.secret.size());
  handler.user = std::strtoul(address + user_start, nullptr, 10);
  return true;
}

void report_crash(const siginfo_t& signal, const void* context) {
  const wire::FaultedThread self = {gettid(), getpid(), address_of(context)};
  if (reporting_process.exchange(self.process_id) == self.process_id)
    return wait_for_first_crash(self);
  const auto annotations = crash_annotations();
  ask_handler({.secret = handler.secret,
               .first = self,
               .siginfo_address = address_of(&signal),
               .later_threads_address = address_of(later_threads.data()),
               .annotations_address = address_of(annotations.data()),
               .later_thread_count = later_threads.size(),
               .annotation_count = static_cast<uint32_t>(annotations.size())});
}

}  // namespace fwk::sdk

#pragma once

// How a crashing process asks a handler on the same machine for a report. The process connects to
// the handler's socket, sends one `CrashRequest` with its `/proc/self/mem` if it can open that, and
// waits until the handler closes the connection. Every address is one in the crashing process.

#include <array>
#include <csignal>
#include <cstdint>

namespace fwk::wire {

inline constexpr std::array kCrashSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE,
                                             SIGTRAP, SIGSYS, SIGABRT};

/// The environment variable that leads to the handler: "SOCKET:SECRET:USER". The socket has that
/// abstract name, which anyone can see and, once the handler is gone, take. So a client proves
/// itself with the secret, and checks that the handler runs as that user id.
inline constexpr char kHandlerVariable[] = "FAULTWAKE_HANDLER";

using HandlerSecret = std::array<char, 32>;

/// A thread that is waiting in the signal handler. Unused while `thread_id` is zero.
struct FaultedThread {
  int32_t thread_id = 0;
  int32_t process_id = 0;
  uint64_t context_address = 0;
};

/// Two NUL-ended strings. Unused while the value's address is zero.
struct AnnotationSlot {
  uint64_t name_address = 0;
  uint64_t value_address = 0;
};

/// This one's value is a mangled name, which the handler makes readable.
inline constexpr char kExceptionTypeAnnotation[] = "UncaughtExceptionType";

struct CrashRequest {
  static constexpr uint32_t kVersion = 1;

  uint32_t version = kVersion;
  HandlerSecret secret{};
  /// The thread whose crash this is.
  FaultedThread first;
  uint64_t siginfo_address = 0;
  /// Arrays of `FaultedThread` and of `AnnotationSlot`, read once the process is stopped.
  uint64_t later_threads_address = 0;
  uint64_t annotations_address = 0;
  uint32_t later_thread_count = 0;
  uint32_t annotation_count = 0;
};

}  // namespace fwk::wire

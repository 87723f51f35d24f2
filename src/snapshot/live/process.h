#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "snapshot/linux.h"
#include "snapshot/live/stopped_threads.h"

namespace fwk::snapshot::live {

/// A process of this machine, held still for as long as this lives.
class Process {
 public:
  struct Thread {
    pid_t id = 0;
    RegisterSet state;
  };

  /// `own_memory` is the process's own descriptor for `/proc/self/mem`, if it has lent one. With
  /// that, a process that may not be traced can still be read, though it has no threads until
  /// `use_signal_context` adds them.
  static Result<Process> stop(pid_t id, UniqueFd own_memory = {});

  pid_t id() const { return id_; }
  /// The id under which `/proc` shows it: not `id()` once the main thread has exited.
  pid_t proc_id() const { return proc_id_; }
  stack::Cpu cpu() const { return cpu_; }
  const std::vector<Thread>& threads() const { return threads_; }
  const std::string& maps() const { return *maps_; }
  const std::vector<Mapping>& mappings() const { return mappings_; }
  /// One line for each thing that could not be read.
  const std::vector<std::string>& problems() const { return problems_; }

  /// Up to `limit` bytes: fewer where the memory ends.
  std::string read(uint64_t address, size_t limit) const;

  /// A plain record; zero from where the memory ends.
  template <typename T>
  T read_record(uint64_t address) const {
    std::string bytes = read(address, sizeof(T));
    bytes.resize(sizeof(T));
    return ByteReader(as_bytes(bytes)).read<T>();
  }

  /// Shows a thread that is in a signal handler as it was when the signal came. `context` is the
  /// address of the handler's `ucontext_t`.
  void use_signal_context(pid_t thread, uint64_t context);

 private:
  Process() = default;

  StoppedThreads stopped_;
  UniqueFd memory_;
  pid_t id_ = 0;
  pid_t proc_id_ = 0;
  stack::Cpu cpu_ = stack::Cpu::kUnknown;
  std::vector<Thread> threads_;
  // The mappings' names point into it.
  std::unique_ptr<const std::string> maps_;
  std::vector<Mapping> mappings_;
  std::vector<std::string> problems_;
};

/// The registers in a signal context of this machine.
RegisterSet registers_of(const ucontext_t& context);

#if defined(__x86_64__)
inline constexpr stack::Cpu kNativeCpu = stack::Cpu::kAmd64;
#else
inline constexpr stack::Cpu kNativeCpu = stack::Cpu::kArm64;
#endif

}  // namespace fwk::snapshot::live

#include "snapshot/live/process.h"

#include <fcntl.h>
#include <sys/user.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "snapshot/live/proc.h"

namespace fwk::snapshot::live {
namespace {

constexpr stack::Cpu k32BitCpu =
    kNativeCpu == stack::Cpu::kAmd64 ? stack::Cpu::kX86 : stack::Cpu::kArm;

}  // namespace

Result<Process> Process::stop(pid_t id, UniqueFd own_memory) {
  Process process;
  process.id_ = process.proc_id_ = id;
  process.cpu_ = kNativeCpu;
  if (const Status stopped = process.stopped_.stop(id); !stopped) {
    if (!own_memory) return stopped.error();
    process.problems_.push_back("other threads are missing: " + stopped.error().message);
  }
  for (const pid_t thread : process.stopped_.stuck()) {
    process.problems_.push_back(fmt::format("thread {} is waiting inside the kernel", thread));
  }
  for (const StoppedThreads::Stopped& thread : process.stopped_.threads()) {
    if (thread.registers.size() != sizeof(user_regs_struct)) process.cpu_ = k32BitCpu;
    const auto state = read_register_set(ByteReader(as_bytes(thread.registers)), process.cpu_);
    if (state) process.threads_.push_back({thread.id, *state});
  }
  if (!process.threads_.empty()) process.proc_id_ = process.threads_.front().id;

  const std::string memory_path = proc_path(process.proc_id_, "mem");
  process.memory_ = own_memory ? std::move(own_memory)
                               : UniqueFd(open(memory_path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!process.memory_) return errno_error("cannot open", memory_path);

  FWK_TRY(std::string maps, read_file(proc_path(process.proc_id_, "maps")));
  process.maps_ = std::make_unique<const std::string>(std::move(maps));
  for (const std::string_view line : split(*process.maps_, '\n')) {
    if (const auto mapping = parse_maps_line(line)) process.mappings_.push_back(*mapping);
  }
  return process;
}

std::string Process::read(uint64_t address, size_t limit) const {
  std::string bytes(limit, '\0');
  bytes.resize(
      std::max<ssize_t>(pread(memory_.get(), bytes.data(), limit, static_cast<off_t>(address)), 0));
  return bytes;
}

void Process::use_signal_context(pid_t thread, uint64_t context) {
  const auto found = std::ranges::find(threads_, thread, &Thread::id);
  Thread& known = found != threads_.end() ? *found : threads_.emplace_back(Thread{.id = thread});
  known.state = registers_of(read_record<ucontext_t>(context));
}

RegisterSet registers_of(const ucontext_t& context) {
  const mcontext_t& saved = context.uc_mcontext;
#if defined(__x86_64__)
  RegisterSet state = {.flags = static_cast<uint32_t>(saved.gregs[REG_EFL])};
  stack::Register number = 0;
  for (const int slot :
       {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8, REG_R9,
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP}) {
    state.registers.set(number++, saved.gregs[slot]);
  }
  return state;
#else
  return *read_register_set(ByteReader(bytes_of(saved).subspan(offsetof(mcontext_t, regs))),
                            kNativeCpu);
#endif
}

}  // namespace fwk::snapshot::live

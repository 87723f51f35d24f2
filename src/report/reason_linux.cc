#include "report/code_names.h"
#include "report/reason.h"

namespace fwk::report {
namespace {

// Not from <csignal>: these are the dump's numbers, whatever this machine's are.
enum LinuxSignal : uint32_t {
  kSigill = 4,
  kSigtrap = 5,
  kSigabrt = 6,
  kSigbus = 7,
  kSigfpe = 8,
  kSigsegv = 11,
  kSigxcpu = 24,
  kSigxfsz = 25,
  kSigsys = 31,
  kDumpRequested = 0xffffffff,
};

constexpr uint32_t kSentByKernel = 0x80;

/// MIPS and SPARC number some signals in their own way.
uint32_t usual_signal(stack::Cpu cpu, uint32_t signal) {
  using stack::Cpu;
  if (cpu != Cpu::kMips && cpu != Cpu::kMips64 && cpu != Cpu::kSparc) return signal;
  return signal == 10 ? kSigbus : signal == 12 ? kSigsys : signal;
}

std::string signal_name(uint32_t signal) {
  if (signal == kDumpRequested) return "DUMP_REQUESTED";
  const std::string_view name = name_of_code(
      signal, {{1,
                "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD "
                "CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"}});
  return name.empty() ? "" : fmt::format("SIG{}", name);
}

/// The values of `si_code` that belong to one signal, from 1 on.
std::string_view causes_of(uint32_t signal) {
  switch (signal) {
    case kSigill: return "ILLOPC ILLOPN ILLADR ILLTRP PRVOPC PRVREG COPROC BADSTK BADIADDR";
    case kSigtrap: return "BRKPT TRACE BRANCH HWBKPT UNK PERF";
    case kSigbus: return "ADRALN ADRERR OBJERR MCEERR_AR MCEERR_AO";
    case kSigfpe: return "INTDIV INTOVF FLTDIV FLTOVF FLTUND FLTRES FLTINV FLTSUB";
    case kSigsegv:
      return "MAPERR ACCERR BNDERR PKUERR ACCADI ADIDERR ADIPERR MTEAERR MTESERR CPERR";
    case kSigsys: return "SECCOMP USER_DISPATCH";
    default: return "";
  }
}

/// The values of `si_code` that say who sent a signal.
std::string_view sender_name(uint32_t code) {
  if (code == kSentByKernel) return "KERNEL";
  return name_of_code(-code,
                      {{1, "QUEUE TIMER MESGQ ASYNCIO SIGIO TKILL DETHREAD"}, {60, "ASYNCNL"}});
}

}  // namespace

std::string linux_reason(stack::Cpu cpu, const snapshot::Exception& exception, Dialect dialect) {
  const uint32_t signal = usual_signal(cpu, exception.code);
  const uint32_t code = exception.flags;
  std::string name = signal_name(signal);
  if (name.empty()) return name;
  const std::string_view cause = name_of_code(code, {{1, causes_of(signal)}});
  const std::string detail = name_or_hex(name.substr(3) + '_', cause, code);

  if (dialect == Dialect::kBreakpad) {
    if (signal == kSigsegv) return name + " /" + detail;
    const bool has_detail = signal == kSigill || signal == kSigbus || signal == kSigfpe;
    return has_detail ? name + " / " + detail : name;
  }
  if (code == 0) return name;
  return name + " / " + (cause.empty() ? name_or_hex("SI_", sender_name(code), code) : detail);
}

Fault linux_fault(stack::Cpu cpu, const snapshot::Exception& exception) {
  const uint32_t signal = usual_signal(cpu, exception.code);
  const uint32_t code = exception.flags;
  if (signal == kDumpRequested) return Fault::kRequested;
  if (signal == kSigabrt) return Fault::kAbort;
  // Zero means kill(2), but older Breakpad clients write it for every signal.
  if (static_cast<int32_t>(code) < 0) return Fault::kSignalled;
  const bool is_x86 = cpu == stack::Cpu::kX86 || cpu == stack::Cpu::kAmd64;
  const bool is_general_protection = is_x86 && code == kSentByKernel && exception.address == 0;
  switch (signal) {
    case kSigsegv: return is_general_protection ? Fault::kGeneralProtection : Fault::kBadAccess;
    case kSigbus:
      if (is_general_protection) return Fault::kGeneralProtection;
      return code == 1 ? Fault::kMisaligned : Fault::kPageUnavailable;
    case kSigill:
      return code == 5 || code == 6 ? Fault::kPrivilegedInstruction : Fault::kIllegalInstruction;
    case kSigfpe: return code == 1 ? Fault::kIntegerDivision : Fault::kArithmetic;
    case kSigtrap: return Fault::kTrap;
    case kSigsys: return Fault::kForbiddenCall;
    case kSigxcpu:
    case kSigxfsz: return Fault::kResourceLimit;
    default: return signal_name(signal).empty() ? Fault::kOther : Fault::kSignalled;
  }
}

}  // namespace fwk::report

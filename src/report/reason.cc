#include "report/reason.h"

#include "report/code_names.h"

namespace fwk::report {
namespace {

using snapshot::Os;

std::string solaris_reason(uint32_t signal) {
  const std::string_view name = name_of_code(
      signal, {{1,
                "HUP INT QUIT ILL TRAP ABRT EMT FPE KILL BUS SEGV SYS PIPE ALRM TERM USR1 USR2 "
                "CHLD PWR WINCH URG POLL STOP TSTP CONT TTIN TTOU VTALRM PROF XCPU XFSZ WAITING "
                "LWP FREEZE THAW CANCEL LOST XRES JVM1 JVM2"}});
  return name.empty() ? "" : fmt::format("SIG{}", name);
}

/// Zircon's codes are a number above the low byte, which is always 8.
std::string fuchsia_reason(const snapshot::Exception& exception) {
  const std::string_view name =
      name_of_code(exception.code >> 8,
                   {{0,
                     "GENERAL FATAL_PAGE_FAULT UNDEFINED_INSTRUCTION SW_BREAKPOINT HW_BREAKPOINT "
                     "UNALIGNED_ACCESS"},
                    {0x80, "THREAD_STARTING THREAD_EXITING POLICY_ERROR PROCESS_STARTING"}});
  if (name.empty() || (exception.code & 0xff) != 8) return "";
  return fmt::format("{} / {:#010x}", name, exception.flags);
}

std::string named_reason(const snapshot::System& system, const snapshot::Exception& exception,
                         Dialect dialect) {
  switch (system.os) {
    case Os::kWindows: return windows_reason(exception, dialect);
    case Os::kMacos:
    case Os::kIos: return mach_reason(system.cpu, exception, dialect);
    case Os::kLinux:
    case Os::kAndroid: return linux_reason(system.cpu, exception, dialect);
    case Os::kSolaris: return solaris_reason(exception.code);
    case Os::kFuchsia: return fuchsia_reason(exception);
    default: return "";
  }
}

}  // namespace

std::string reason_of(const snapshot::System& system, const snapshot::Exception& exception,
                      Dialect dialect) {
  std::string reason = named_reason(system, exception, dialect);
  if (!reason.empty()) return reason;
  return fmt::format("{}{:#010x} / {:#010x}", dialect == Dialect::kBreakpad ? "" : "unknown ",
                     exception.code, exception.flags);
}

Fault fault_of(const snapshot::System& system, const snapshot::Exception& exception) {
  switch (system.os) {
    case Os::kWindows: return windows_fault(exception);
    case Os::kMacos:
    case Os::kIos: return mach_fault(system.cpu, exception);
    case Os::kLinux:
    case Os::kAndroid: return linux_fault(system.cpu, exception);
    default: return Fault::kOther;
  }
}

uint64_t address_of(const snapshot::System& system, const snapshot::Exception& exception) {
  const bool names_data =
      system.os == Os::kWindows && exception.parameters.size() >= 2 &&
      (exception.code == kWindowsAccessViolation || exception.code == kWindowsInPageError);
  const uint64_t address = names_data ? exception.parameters[1] : exception.address;
  // Some writers sign-extend a 32-bit address, and some leave junk above it.
  return stack::facts_of(system.cpu).word_size == 4 ? static_cast<uint32_t>(address) : address;
}

}  // namespace fwk::report

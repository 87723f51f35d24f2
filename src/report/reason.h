#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "snapshot/snapshot.h"

namespace fwk::report {

/// Whose spelling a rendering uses. Consumers match reasons as text, so it is part of each format.
enum class Dialect : uint8_t { kRustMinidump, kBreakpad };

/// What went wrong, in the same terms on every operating system.
enum class Fault : uint8_t {
  kOther,
  kBadAccess,          ///< The memory at the crash address is not mapped, or not for that use.
  kGeneralProtection,  ///< x86 refused an address, and the system could not say which.
  kPageUnavailable,    ///< The memory is mapped, but its contents could not be brought in.
  kMisaligned,
  kStackOverflow,
  kGuardPage,
  kIllegalInstruction,
  kPrivilegedInstruction,
  kIntegerDivision,
  kArithmetic,
  kTrap,
  kAbort,
  kUncaughtException,
  kInvalidParameter,
  kHeapCorruption,
  kOutOfMemory,
  kForbiddenCall,
  kResourceLimit,
  kSignalled,  ///< Another process, or the program itself, sent a signal.
  kRequested,  ///< The program asked for a dump.
};

/// "SIGSEGV / SEGV_MAPERR", "EXCEPTION_ACCESS_VIOLATION_READ" and so on.
std::string reason_of(const snapshot::System& system, const snapshot::Exception& exception,
                      Dialect dialect);

Fault fault_of(const snapshot::System& system, const snapshot::Exception& exception);

/// The address of the memory that was refused, or else of the instruction.
uint64_t address_of(const snapshot::System& system, const snapshot::Exception& exception);

/// The name of a value of `GetLastError`.
std::string last_error_name(uint32_t error);

// What the functions above choose between. A reason is empty for a code that has no name.

std::string windows_reason(const snapshot::Exception& exception, Dialect dialect);
std::string mach_reason(stack::Cpu cpu, const snapshot::Exception& exception, Dialect dialect);
std::string linux_reason(stack::Cpu cpu, const snapshot::Exception& exception, Dialect dialect);
Fault windows_fault(const snapshot::Exception& exception);
Fault mach_fault(stack::Cpu cpu, const snapshot::Exception& exception);
Fault linux_fault(stack::Cpu cpu, const snapshot::Exception& exception);

/// The parameter at `position`, or 0.
inline uint64_t parameter_of(const snapshot::Exception& exception, size_t position) {
  return position < exception.parameters.size() ? exception.parameters[position] : 0;
}

inline constexpr uint32_t kWindowsAccessViolation = 0xc0000005;
inline constexpr uint32_t kWindowsInPageError = 0xc0000006;

}  // namespace fwk::report

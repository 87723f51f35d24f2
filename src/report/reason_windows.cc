#include "report/code_names.h"
#include "report/reason.h"
#include "report/windows_names.h"

namespace fwk::report {
namespace {

constexpr uint32_t kControlC = 0x40010005;
constexpr uint32_t kBadFunctionTable = 0xc00000ff;
constexpr uint32_t kHeapCorruption = 0xc0000374;
constexpr uint32_t kFastFail = 0xc0000409;
constexpr uint32_t kFatalAppExit = 7;
constexpr uint32_t kInvalidArgument = 5;
// Those that Crashpad, Chromium's allocator and Microsoft's runtimes raise.
constexpr uint32_t kDumpWithoutCrash = 0x0517a7ed;
constexpr uint32_t kAllocationFailed = 0xe0000008;
constexpr uint32_t kCppException = 0xe06d7363;
constexpr uint32_t kManagedException = 0xe0434352;

/// The statuses that the Windows API also names as `EXCEPTION_…`, without that prefix.
std::string_view exception_name(uint32_t code) {
  return name_of_code(
      code, {{0x80000001, "GUARD_PAGE DATATYPE_MISALIGNMENT BREAKPOINT SINGLE_STEP"},
             {0xc0000005, "ACCESS_VIOLATION IN_PAGE_ERROR"},
             {0xc0000008, "INVALID_HANDLE"},
             {0xc000001d, "ILLEGAL_INSTRUCTION"},
             {0xc0000025, "NONCONTINUABLE_EXCEPTION INVALID_DISPOSITION"},
             {0xc000008c,
              "BOUNDS_EXCEEDED FLT_DENORMAL_OPERAND FLT_DIVIDE_BY_ZERO FLT_INEXACT_RESULT "
              "FLT_INVALID_OPERATION FLT_OVERFLOW FLT_STACK_CHECK FLT_UNDERFLOW "
              "INT_DIVIDE_BY_ZERO INT_OVERFLOW PRIV_INSTRUCTION"},
             {0xc00000fd, "STACK_OVERFLOW"},
             {0xc0000194, "POSSIBLE_DEADLOCK"}});
}

std::string_view access_suffix(const snapshot::Exception& exception) {
  if (exception.parameters.empty()) return "";
  return name_of_code(exception.parameters[0], {{0, "_READ _WRITE"}, {8, "_EXEC"}});
}

std::string in_page_reason(const snapshot::Exception& exception, Dialect dialect) {
  const std::string_view access = access_suffix(exception);
  const bool has_status = exception.parameters.size() >= 3;
  if (dialect == Dialect::kRustMinidump && (access.empty() || !has_status)) {
    return "EXCEPTION_IN_PAGE_ERROR";
  }
  std::string reason = fmt::format("EXCEPTION_IN_PAGE_ERROR{}", access);
  const auto status = static_cast<uint32_t>(parameter_of(exception, 2));
  if (has_status) reason += " / " + name_or_hex("", ntstatus_name(status), status);
  return reason;
}

std::string rust_minidump_windows_reason(const snapshot::Exception& exception) {
  if (exception.code == kManagedException) return "MANAGED_EXCEPTION_CODE_V4";
  if (exception.code != kFastFail || exception.parameters.empty()) {
    return last_error_name(exception.code);
  }
  const auto kind = static_cast<uint32_t>(exception.parameters[0]);
  return "EXCEPTION_STACK_BUFFER_OVERRUN / " +
         name_or_hex("FAST_FAIL_", fast_fail_name(kind), kind);
}

std::string breakpad_windows_reason(const snapshot::Exception& exception) {
  switch (exception.code) {
    case kControlC: return "DBG_CONTROL_C";
    case kBadFunctionTable: return "EXCEPTION_BAD_FUNCTION_TABLE";
    case kHeapCorruption: return "EXCEPTION_HEAP_CORRUPTION";
    case kFastFail: {
      const auto kind = static_cast<uint32_t>(parameter_of(exception, 0));
      const std::string_view name = kind == 0 ? "" : fast_fail_name(kind);
      return name.empty() ? "EXCEPTION_STACK_BUFFER_OVERRUN" : fmt::format("FAST_FAIL_{}", name);
    }
    default: return "";
  }
}

}  // namespace

std::string last_error_name(uint32_t error) {
  constexpr uint32_t kVisualCppFacility = 109;  // raised when a delay-loaded DLL is missing
  std::string_view name = windows_error_name(error);
  // One number can be both, as WAIT_TIMEOUT and STATUS_TIMEOUT are.
  if (!name.starts_with("ERROR_") && !ntstatus_name(error).empty()) name = ntstatus_name(error);
  if (!name.empty()) return std::string(name);
  name = windows_error_name(error & 0xffff);
  if (error >> 28 != 0 && (error >> 16 & 0xfff) == kVisualCppFacility && !name.empty()) {
    return fmt::format("FACILITY_VISUALCPP / {}", name);
  }
  return fmt::format("unknown {:#010x}", error);
}

std::string windows_reason(const snapshot::Exception& exception, Dialect dialect) {
  switch (exception.code) {
    case kWindowsAccessViolation:
      return fmt::format("EXCEPTION_ACCESS_VIOLATION{}", access_suffix(exception));
    case kWindowsInPageError: return in_page_reason(exception, dialect);
    case kAllocationFailed: return "Out of Memory";
    case kCppException: return "Unhandled C++ Exception";
    case kDumpWithoutCrash: return "Simulated Exception";
    default: break;
  }
  const std::string_view name = exception_name(exception.code);
  if (!name.empty()) return fmt::format("EXCEPTION_{}", name);
  return dialect == Dialect::kBreakpad ? breakpad_windows_reason(exception)
                                       : rust_minidump_windows_reason(exception);
}

Fault windows_fault(const snapshot::Exception& exception) {
  switch (exception.code) {
    case kWindowsAccessViolation:
      return parameter_of(exception, 1) == ~uint64_t{0} ? Fault::kGeneralProtection
                                                        : Fault::kBadAccess;
    case kWindowsInPageError: return Fault::kPageUnavailable;
    case 0x80000001: return Fault::kGuardPage;
    case 0x80000002: return Fault::kMisaligned;
    case 0x80000003:
    case 0x80000004: return Fault::kTrap;
    case 0xc000000d:
    case 0xc0000417: return Fault::kInvalidParameter;
    case 0xc0000017:
    case kAllocationFailed: return Fault::kOutOfMemory;
    case 0xc000001d: return Fault::kIllegalInstruction;
    case 0xc0000094: return Fault::kIntegerDivision;
    case 0xc0000096: return Fault::kPrivilegedInstruction;
    case 0xc00000fd: return Fault::kStackOverflow;
    case kHeapCorruption: return Fault::kHeapCorruption;
    case 0x40000015: return Fault::kAbort;
    case kFastFail:
      if (parameter_of(exception, 0) == kInvalidArgument) return Fault::kInvalidParameter;
      return parameter_of(exception, 0) == kFatalAppExit ? Fault::kAbort : Fault::kOther;
    case kCppException:
    case kManagedException: return Fault::kUncaughtException;
    case kDumpWithoutCrash: return Fault::kRequested;
    default:
      return exception.code >= 0xc000008d && exception.code <= 0xc0000095 ? Fault::kArithmetic
                                                                          : Fault::kOther;
  }
}

}  // namespace fwk::report

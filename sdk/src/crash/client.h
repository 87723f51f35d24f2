#pragma once

#include <csignal>

namespace fwk::sdk {

/// Takes the handler's address, as `wire::kHandlerVariable` has it. False if it is not one.
bool set_handler_address(const char* address);

/// Has the handler report a fatal signal, and returns when it has or cannot. If another thread
/// crashed first, waits for the process to die of that. For a signal handler: it allocates nothing,
/// takes no lock and needs under a kilobyte of stack.
void report_crash(const siginfo_t& signal, const void* context);

}  // namespace fwk::sdk

#pragma once

namespace fwk::sdk {

/// Gives the calling thread, and each that is started later, a stack on which a signal handler can
/// run when the thread's own is full.
void provide_signal_stacks();

}  // namespace fwk::sdk

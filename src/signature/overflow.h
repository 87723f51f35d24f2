#pragma once

#include <vector>

#include "signature/crash.h"
#include "signature/frame_names.h"

namespace fwk::signature {

/// Whether the crashing thread ran out of stack. Only Windows says so in the crash's reason.
bool ran_out_of_stack(const Crash& crash, const Thread& thread);

/// One call for each function of the recursion that filled the stack, in the order of their names,
/// so that it does not matter where in the cycle the stack ended. Empty if nothing recurs.
std::vector<size_t> recursion_in(const FrameNames& names);

}  // namespace fwk::signature

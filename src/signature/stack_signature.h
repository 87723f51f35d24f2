#pragma once

#include "signature/crash.h"
#include "signature/rules.h"
#include "signature/signature.h"

namespace fwk::signature {

/// Signs one thread's frames into `signature`, whose text stays as it is if they give none. False
/// where Socorro's code would raise.
bool sign_stack(const Rules& rules, const Crash& crash, size_t thread_index, bool overflowed,
                Signature& signature);

}  // namespace fwk::signature

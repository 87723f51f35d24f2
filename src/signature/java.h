#pragma once

#include "signature/crash.h"
#include "signature/rules.h"
#include "signature/signature.h"

namespace fwk::signature {

/// Signs the crash by its Java exception. False if it has none.
bool sign_java(const Dialect& dialect, const Crash& crash, Signature& signature);

}  // namespace fwk::signature

#pragma once

#include "locate/locator.h"
#include "unwind/walk_context.h"

namespace fwk::unwind {

/// A walk learns of each module only from the frame before it. This guesses them all at once, so
/// that their symbols can be downloaded side by side.
void prefetch_likely_modules(WalkContext& context, locate::Locator& locator);

}  // namespace fwk::unwind

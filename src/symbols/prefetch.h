#pragma once

#include <cstddef>
#include <span>

#include "stack/module.h"
#include "symbols/tables.h"

namespace fwk::symbols {

/// As many lookups as a core can have waiting on memory at once.
inline constexpr size_t kPrefetchBatch = 32;

/// Brings into the CPU's cache what looking up the first kPrefetchBatch of `offsets` will read,
/// from tables of IndexDepth::kLines. One lookup waits on a dozen reads, each of which needs the
/// one before; taking many a step at a time overlaps the waits. It changes no answer.
void prefetch_lookups(const Tables<Viewed>& tables, std::span<const stack::ModuleOffset> offsets);

}  // namespace fwk::symbols

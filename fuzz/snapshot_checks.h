#pragma once

#include <algorithm>

#include "base/result.h"
#include "snapshot/snapshot.h"

/// Traps if a reader broke a promise of the model, and reads all that the snapshot points to.
inline void check_snapshot(const fwk::Result<fwk::snapshot::Snapshot>& read) {
  using namespace fwk::snapshot;
  if (!read) return;
  const auto require = [](bool holds) {
    if (!holds) __builtin_trap();
  };
  require(read->requesting_thread.value_or(0) < read->threads.size());
  require(std::ranges::is_sorted(read->modules, {}, &LoadedModule::base));
  require(std::ranges::is_sorted(read->mappings, {}, &Mapping::address));
  for (const LoadedModule& module : read->modules) require(read->module_at(module.base) != nullptr);
  for (const MemoryRange& range : read->memory.ranges()) {
    [[maybe_unused]] const volatile uint8_t ends = range.bytes.front() ^ range.bytes.back();
  }
}

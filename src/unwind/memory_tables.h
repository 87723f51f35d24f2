#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cfi/table.h"
#include "snapshot/snapshot.h"
#include "symbols/unwind_rules.h"
#include "unwind/architecture.h"

namespace fwk::unwind {

/// The DWARF unwind tables that a snapshot's own memory holds: whole ones in a core file or a full
/// dump, and in our dumps the entries that the stacks need.
class MemoryTables final : private cfi::Memory {
 public:
  MemoryTables(const snapshot::Snapshot& snapshot, const Architecture& arch);

  std::optional<cfi::Fde> fde_at(const snapshot::LoadedModule& module, uint64_t address);

  /// Null if there are none. They live as long as this does.
  const symbols::UnwindRules* rules_at(const snapshot::LoadedModule& module, uint64_t address);

 private:
  Bytes from(uint64_t address) const override;

  const snapshot::Snapshot& snapshot_;
  const Architecture& arch_;
  const cfi::Layout layout_;
  std::deque<symbols::UnwindRules> rules_;
};

}  // namespace fwk::unwind

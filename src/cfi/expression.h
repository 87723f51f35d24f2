#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "cfi/table.h"

namespace fwk::cfi {

/// The state of the callee's frame, as far as the caller knows it.
class Machine {
 public:
  /// By DWARF number.
  virtual std::optional<uint64_t> read_register(uint64_t number) const = 0;
  /// An unsigned integer of 1 to 8 bytes.
  virtual std::optional<uint64_t> read_memory(uint64_t address, unsigned size) const = 0;

 protected:
  ~Machine() = default;
};

/// The value of a DWARF expression, with `pushed_first` (the CFA, in a register's rule) on its
/// stack. Nothing if it is malformed, needs what `machine` lacks, holds over 32 values or takes
/// over 1,000 steps.
std::optional<uint64_t> evaluate(Bytes expression, const Machine& machine, Layout layout,
                                 std::optional<uint64_t> pushed_first = std::nullopt);

}  // namespace fwk::cfi

#pragma once

#include <optional>
#include <string>

#include "cfi/row.h"
#include "stack/cpu.h"

namespace fwk::debuginfo::unwind {

/// How a module's rules are written.
struct Dialect {
  stack::Cpu cpu = stack::Cpu::kUnknown;
  cfi::Layout layout;
  /// May use `dwarf:HEX` and `.signal`, which only Faultwake reads.
  bool is_extended = false;

  /// By DWARF number; nothing for a register that stackwalkers do not track.
  std::optional<std::string> register_name(uint64_t number) const;
};

struct FrameKind {
  /// The register whose rule is the row's `return_address`.
  uint32_t return_column = 0;
  bool is_signal_frame = false;
};

/// Appends ` name: expression` for each rule that differs from `before`, or for all without it.
void append_rules(std::string& out, const cfi::Row& row, const cfi::Row* before, FrameKind kind,
                  const Dialect& dialect);

/// A DWARF expression in Breakpad's postfix, if that can say it.
std::optional<std::string> to_postfix(Bytes expression, bool starts_with_cfa,
                                      const Dialect& dialect);

}  // namespace fwk::debuginfo::unwind

#pragma once

#include <cstdint>

#include "snapshot/registers.h"
#include "symbols/unwind_rules.h"
#include "unwind/architecture.h"
#include "unwind/word_reader.h"

namespace fwk::unwind {

/// What STACK WIN programs need beside the registers.
struct WindowsFrameFacts {
  uint32_t callee_parameter_size = 0;
  /// Where the return address should be.
  uint64_t search_start = 0;
};

/// Runs unwind rules against a snapshot's memory.
class RuleMachine {
 public:
  RuleMachine(const Architecture& arch, WordReader& memory) : arch_(arch), memory_(memory) {}

  /// Sets `caller` from call-frame rules. False unless they give its pc and stack pointer.
  bool run_call_frame(const symbols::UnwindRules& rules, const snapshot::Registers& callee,
                      snapshot::Registers& caller);

  /// The same, for the rules of a STACK WIN record.
  bool run_windows(const symbols::UnwindRules& rules, const snapshot::Registers& callee,
                   WindowsFrameFacts facts, snapshot::Registers& caller);

  /// Where the last call-frame rules looked for the caller's frame pointer, or 0.
  uint64_t frame_pointer_slot() const { return frame_pointer_slot_; }

 private:
  /// `store(slot, value, address)` is told where the value was read from, or 0.
  template <typename Load, typename Store>
  void run(const symbols::UnwindRules& rules, const snapshot::Registers& callee, Load load,
           Store store);

  const Architecture& arch_;
  WordReader& memory_;
  uint64_t frame_pointer_slot_ = 0;
};

}  // namespace fwk::unwind

#pragma once

#include <cstdint>

#include "snapshot/snapshot.h"
#include "stack/cpu.h"

namespace fwk::unwind {

/// How functions link their frames without unwind rules.
enum class FrameChain : uint8_t {
  kNone,
  kRecordAtPointer,     ///< The frame pointer points at the caller's, then the return address.
  kRecordBelowPointer,  ///< The same pair ends where the frame pointer points.
  kBackChain,  ///< The stack pointer points at the caller's, whose frame holds the address.
};

/// All that the walker knows of a CPU under one operating system.
struct Architecture : stack::CpuFacts {
  stack::Cpu cpu = stack::Cpu::kUnknown;
  /// A bit for each register that a function gives back unchanged.
  uint64_t callee_saved = 0;
  /// From a return address back to inside its call.
  uint8_t call_distance = 1;
  uint8_t instruction_alignment = 1;
  /// Of the stack pointer at a call, where compilers keep to one.
  uint8_t call_alignment = 1;
  /// What every caller sets aside at the bottom of its frame for its callee's arguments.
  uint8_t home_area = 0;
  FrameChain chain = FrameChain::kNone;
  /// The frame record ends the frame, so it gives the caller's stack pointer too.
  bool record_ends_frame = true;
  /// Compilers keep the chain in all code, so it needs no second opinion.
  bool chain_is_kept = false;

  bool has_link_register() const { return link != stack::kNoRegister; }
  uint64_t truncated(uint64_t value) const {
    return word_size == 8 ? value : static_cast<uint32_t>(value);
  }
};

Architecture architecture_of(const snapshot::System& system);

}  // namespace fwk::unwind

#pragma once

#include <algorithm>
#include <cstdint>

#include "snapshot/snapshot.h"
#include "unwind/architecture.h"
#include "unwind/code_map.h"
#include "unwind/walk.h"
#include "unwind/word_reader.h"

namespace fwk::unwind {

/// A frame, and what else the step to its caller needs.
struct Cursor {
  snapshot::Registers registers;
  Trust trust = Trust::kContext;
  /// False where only a lower bound is known: arm64's frame records and saved return addresses can
  /// be anywhere in their frames.
  bool sp_is_exact = true;
  /// On x86 Windows, the size of the parameters that this frame pushed for its callee.
  uint32_t callee_parameter_size = 0;

  /// Stopped at any instruction, with all its registers, and not at a call.
  bool was_interrupted() const { return trust == Trust::kContext || trust == Trust::kSignal; }
};

/// What every step of one snapshot's walk shares.
struct WalkContext {
  WalkContext(const snapshot::Snapshot& walked, locate::Locator& locator)
      : snapshot(walked),
        arch(architecture_of(walked.system)),
        memory(walked.memory, arch.word_size),
        code(walked, arch, locator) {
    constexpr uint64_t kStepsPerThread = 16;
    steps_left = walked.threads.size() * kStepsPerThread;
    for (const snapshot::MemoryRange& range : walked.memory.ranges())
      steps_left += range.bytes.size();
  }

  uint64_t pc(const Cursor& cursor) const { return cursor.registers.get(arch.pc).value_or(0); }
  uint64_t sp(const Cursor& cursor) const { return cursor.registers.get(arch.sp).value_or(0); }

  uint64_t lookup_address(const Cursor& cursor) const {
    return pc(cursor) - (cursor.was_interrupted() ? 0 : arch.call_distance);
  }

  Site& site(const Cursor& cursor) { return code.site_at(lookup_address(cursor)); }

  /// Above a thread's first frame there is little but its thread-local storage.
  bool is_near_top(uint64_t stack_address) {
    constexpr uint64_t kMostStackAboveEntry = 4096;
    return memory.from(stack_address).size() <= kMostStackAboveEntry;
  }

  /// A caller of which only these two registers are known.
  Cursor caller_at(uint64_t return_address, uint64_t stack_pointer, Trust trust) const {
    Cursor caller{.trust = trust};
    caller.registers.set(arch.pc, return_address);
    caller.registers.set(arch.sp, stack_pointer);
    return caller;
  }

  /// Real threads have stacks of their own and never use this up. It keeps the work for a dump
  /// whose threads all claim one stack in proportion to its size.
  bool spend(uint64_t steps) {
    steps_left -= std::min(steps, steps_left);
    return steps_left > 0;
  }

  const snapshot::Snapshot& snapshot;
  const Architecture arch;
  WordReader memory;
  CodeMap code;
  uint64_t steps_left = 0;
};

}  // namespace fwk::unwind

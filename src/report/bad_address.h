#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "report/crash.h"

// Explanations of an address that the process could not use.

namespace fwk::report {

/// No system maps memory below this.
inline constexpr uint64_t kNullPageEnd = 0x10000;

inline bool is_canonical(uint64_t address) {
  return address < 0x0000'8000'0000'0000 || address >= 0xffff'8000'0000'0000;
}

/// False for a null mapping.
bool allows(const snapshot::Mapping* mapping, AccessKind kind);

bool is_in_guard_page(const snapshot::Snapshot& snapshot, uint64_t address);

/// True if the access was refused because the stack that `sp` is in, or has just left, ran out.
bool is_past_stack_end(const snapshot::Snapshot& snapshot, uint64_t sp, uint64_t address);

/// The pattern that `value` is, give or take `slack`.
std::optional<Poison> poison_near(uint64_t value, unsigned word_size, uint64_t slack);

/// `crash` has a bad address, which is not a null pointer's.
std::vector<BitFlip> find_bit_flips(const snapshot::Snapshot& snapshot,
                                    const snapshot::Registers& registers, const Crash& crash);

inline uint64_t distance(uint64_t a, uint64_t b) {
  return a > b ? a - b : b - a;
}

}  // namespace fwk::report

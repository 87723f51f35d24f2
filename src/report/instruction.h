#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "snapshot/snapshot.h"

namespace fwk::report {

enum class AccessKind : uint8_t { kRead, kWrite, kReadWrite, kExecute };

/// One use of memory by an instruction.
struct Access {
  uint64_t address = 0;
  uint32_t size = 0;
  AccessKind kind = AccessKind::kRead;
  /// The register that the address is an offset from was zero.
  bool has_null_base = false;
  bool in_guard_page = false;

  bool covers(uint64_t other) const { return other - address < size; }
};

/// The instruction at which a thread stopped.
struct Instruction {
  std::string text;
  /// None if an address depends on a register that the snapshot lacks.
  std::optional<std::vector<Access>> accesses;
  bool jumps = false;
  /// Where a jump through a register or memory, or a return, was going.
  std::optional<Access> jump_target;
  /// Those that its operands' addresses are made from.
  std::vector<stack::Register> address_registers;
  bool divides = false;
  bool is_privileged = false;
  /// A general protection fault has causes other than a non-canonical address.
  bool may_need_alignment = false;
};

/// None if the snapshot lacks the instruction's bytes, they are not an instruction, or Zydis is not
/// installed.
std::optional<Instruction> decode_x86(const snapshot::Snapshot& snapshot,
                                      const snapshot::Registers& registers);

/// Knows the instructions that can crash: loads, stores, indirect jumps and traps.
std::optional<Instruction> decode_arm64(const snapshot::Snapshot& snapshot,
                                        const snapshot::Registers& registers);

inline Access jump_to(uint64_t address) {
  return {address, 1, AccessKind::kExecute, address == 0};
}

}  // namespace fwk::report

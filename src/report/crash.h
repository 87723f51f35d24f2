#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/instruction.h"
#include "report/reason.h"
#include "snapshot/snapshot.h"

namespace fwk::report {

/// An address, one bit away from the bad one, that the program may have meant.
struct BitFlip {
  uint64_t address = 0;
  /// The register that would have held it; none for the address as a whole.
  std::optional<stack::Register> source;
  bool was_non_canonical = false;
  /// It is null, and the bad address was small.
  bool was_low = false;
  uint32_t nearby_registers = 0;
  bool poison_registers = false;
  float confidence = 0;
};

/// A way in which the reason and the instruction cannot both be true: a sign of faulty hardware.
enum class Inconsistency : uint8_t {
  kNoDivision,
  kNotPrivileged,
  kAddressIsCanonical,
  kAccessIsAllowed,
  kAccessIsNotMade,
};

/// A value that an allocator or compiler fills memory with.
struct Poison {
  /// Its low four bytes; the high ones repeat them.
  uint32_t pattern = 0;
  /// "memory that jemalloc has freed".
  std::string_view marks;
};

/// What the exception, the registers and the memory map together say of a crash.
struct Crash {
  /// In rust-minidump's spelling.
  std::string reason;
  Fault fault = Fault::kOther;
  /// As the operating system gave it.
  uint64_t address = 0;
  std::optional<Instruction> instruction;
  /// For a refused access, its true address, where that is known, and what it tried.
  std::optional<uint64_t> bad_address;
  std::optional<AccessKind> bad_access;
  /// The instruction used a null pointer, with this offset.
  std::optional<uint64_t> null_offset;
  /// `bad_address` is one that no x86-64 process can have.
  bool is_non_canonical = false;
  bool is_stack_overflow = false;
  bool in_guard_page = false;
  /// The pattern that `bad_address` was made from.
  std::optional<Poison> poison;
  /// The unloaded module that held the crashing instruction, or else `bad_address`.
  const snapshot::LoadedModule* unloaded_module = nullptr;
  std::vector<BitFlip> bit_flips;
  std::vector<Inconsistency> inconsistencies;
};

enum class Depth : uint8_t {
  kFull,
  kReason,  ///< Only the reason, fault and address: all that Breakpad's and Socorro's formats show.
};

/// None without an exception. It points into the snapshot.
std::optional<Crash> analyse_crash(const snapshot::Snapshot& snapshot, Depth depth);

}  // namespace fwk::report

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace fwk::stack {

enum class Cpu : uint8_t {
  kUnknown,
  kX86,
  kAmd64,
  kArm,
  kArm64,
  kMips,
  kMips64,
  kRiscv,
  kRiscv64,
  kPpc,
  kPpc64,
  kSparc,
};

/// A register's position in `CpuFacts::registers`. General registers have their DWARF numbers, so
/// that call-frame rules need no translation; the program counter and flags follow where DWARF
/// gives them no place among those.
using Register = uint8_t;
inline constexpr Register kNoRegister = 0xff;
inline constexpr size_t kMaxRegisters = 36;

struct CpuFacts {
  std::string_view name;  ///< As the stackwalkers print it: "amd64".
  uint8_t word_size;
  std::span<const std::string_view> registers;
  Register pc;
  Register sp;
  Register fp;
  Register link;  ///< kNoRegister where a call pushes its return address.
};

const CpuFacts& facts_of(Cpu cpu);

/// Takes a name as symbol files write it: with or without `$`, and by its role (`lr`) too.
std::optional<Register> find_register(Cpu cpu, std::string_view name);

}  // namespace fwk::stack

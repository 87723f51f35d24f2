#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "stack/cpu.h"

namespace fwk::symbols {

/// A variable of a rule program: a register by its number, or one of these.
using Slot = uint8_t;
inline constexpr Slot kCfaSlot = stack::kMaxRegisters;
inline constexpr Slot kReturnAddressSlot = kCfaSlot + 1;
/// The size of the parameters of the function that this frame called.
inline constexpr Slot kCalleeParametersSlot = kCfaSlot + 2;
inline constexpr Slot kSearchStartSlot = kCfaSlot + 3;
inline constexpr Slot kFirstScratchSlot = kCfaSlot + 4;
inline constexpr Slot kSlotCount = 64;

/// One step of a postfix program.
struct RuleOp {
  enum class Code : uint8_t {
    kConstant,
    kLoad,   ///< Pushes slot `value`.
    kStore,  ///< Pops into slot `value`, and ends a statement. If that failed, the slot is unknown.
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kRemainder,
    kAlignDown,
    kDereference,
    kDwarf,  ///< Pushes the value of `UnwindRules::expressions[value]`.
    kFail,
    // Whole statements in one step, which nearly all are: slot `target` becomes
    kSum,    ///< slot `source` plus `value`, or
    kSaved,  ///< the word at that address.
  };

  Code code;
  uint64_t value = 0;
  Slot source = 0;
  Slot target = 0;
};

/// How to find the caller at one address, whichever kind of record or table said it.
struct UnwindRules {
  enum class Kind : uint8_t {
    /// Every statement reads the callee's registers. The first sets the CFA, which is the caller's
    /// stack pointer; another sets the return address.
    kCallFrame,
    /// x86 Windows: the statements run in turn, and each sees what those before it set.
    kFrameData,
    /// The same, for a function with no frame pointer.
    kFpo,
    /// The thread's first function: there is no caller.
    kOutermost,
  };

  Kind kind = Kind::kCallFrame;
  /// The caller was interrupted, so its address is not a return address.
  bool is_signal_frame = false;
  /// For the Windows kinds: the size of the function's parameters, and of its locals and saved
  /// registers.
  uint32_t parameter_size = 0;
  uint32_t frame_size = 0;
  /// The function realigned its stack, so its return address is found from ebp.
  bool is_realigned = false;
  std::vector<RuleOp> ops;
  std::vector<std::vector<uint8_t>> expressions;

  void add(RuleOp::Code code, uint64_t value = 0) { ops.push_back({code, value}); }

  /// Ends a statement.
  void add_store(Slot target);

  void add_dwarf(Bytes expression) {
    add(RuleOp::Code::kDwarf, expressions.size());
    expressions.emplace_back(expression.begin(), expression.end());
  }
};

/// The rules at `address`, from a STACK CFI INIT record and the STACK CFI records after it.
std::optional<UnwindRules> compile_cfi(std::string_view text, uint64_t address, stack::Cpu cpu);

/// The rules of a STACK WIN record.
std::optional<UnwindRules> compile_win(std::string_view line);

}  // namespace fwk::symbols

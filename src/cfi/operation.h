#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "cfi/table.h"

namespace fwk::cfi {

/// The DW_OP_* codes that call-frame rules may use.
enum class Op : uint8_t {
  kDup = 0x12,
  kDrop = 0x13,
  kOver = 0x14,
  kPick = 0x15,
  kSwap = 0x16,
  kRot = 0x17,
  kAbs = 0x19,
  kAnd = 0x1a,
  kDiv = 0x1b,
  kMinus = 0x1c,
  kMod = 0x1d,
  kMul = 0x1e,
  kNeg = 0x1f,
  kNot = 0x20,
  kOr = 0x21,
  kPlus = 0x22,
  kPlusConstant = 0x23,
  kShl = 0x24,
  kShr = 0x25,
  kShra = 0x26,
  kXor = 0x27,
  kBranch = 0x28,
  kEq = 0x29,
  kGe = 0x2a,
  kGt = 0x2b,
  kLe = 0x2c,
  kLt = 0x2d,
  kNe = 0x2e,
  kSkip = 0x2f,
  kNop = 0x96,
  // Each of these three stands for its whole family.
  kConstant = 0x10,  ///< Pushes `operand`.
  kRegister = 0x92,  ///< Pushes register `number` plus `operand`.
  kLoad = 0x94,      ///< Replaces an address with the `operand` bytes at it.
};

struct Operation {
  /// May be a code that `Op` does not list.
  Op op;
  uint64_t operand = 0;
  uint64_t number = 0;
};

Operation read_operation(ByteReader& reader, Layout layout);

}  // namespace fwk::cfi

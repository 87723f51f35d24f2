#include "cfi/expression.h"

#include <array>

#include "cfi/operation.h"

namespace fwk::cfi {
namespace {

constexpr size_t kMaxValues = 32;
constexpr int kMaxSteps = 1000;

/// Values of the target's word size. After any misuse it is not `ok`.
class ValueStack {
 public:
  explicit ValueStack(Layout layout) : layout_(layout) {}

  bool ok() const { return ok_; }

  void push(std::optional<uint64_t> value) {
    ok_ = ok_ && value && size_ < kMaxValues;
    if (ok_) values_[size_++] = layout_.truncated(*value);
  }

  uint64_t peek(uint64_t depth) {
    ok_ = ok_ && depth < size_;
    return ok_ ? values_[size_ - 1 - depth] : 0;
  }

  uint64_t pop() {
    const uint64_t value = peek(0);
    if (ok_) --size_;
    return value;
  }

 private:
  Layout layout_;
  std::array<uint64_t, kMaxValues> values_{};
  size_t size_ = 0;
  bool ok_ = true;
};

int64_t as_signed(uint64_t value, Layout layout) {
  return layout.address_size == 8 ? static_cast<int64_t>(value) : static_cast<int32_t>(value);
}

std::optional<uint64_t> combine(Op op, uint64_t left, uint64_t right, Layout layout) {
  const int64_t signed_left = as_signed(left, layout);
  const int64_t signed_right = as_signed(right, layout);
  switch (op) {
    case Op::kAnd: return left & right;
    case Op::kOr: return left | right;
    case Op::kXor: return left ^ right;
    case Op::kPlus: return left + right;
    case Op::kMinus: return left - right;
    case Op::kMul: return left * right;
    case Op::kDiv:
      if (right == 0) return std::nullopt;
      // The least number divided by -1 would trap.
      return signed_right == -1 ? -left : static_cast<uint64_t>(signed_left / signed_right);
    case Op::kMod: return right == 0 ? std::nullopt : std::optional(left % right);
    case Op::kShl: return right < 64 ? left << right : 0;
    case Op::kShr: return right < 64 ? left >> right : 0;
    case Op::kShra: return signed_left >> std::min<uint64_t>(right, 63);
    case Op::kEq: return left == right;
    case Op::kNe: return left != right;
    case Op::kGe: return signed_left >= signed_right;
    case Op::kGt: return signed_left > signed_right;
    case Op::kLe: return signed_left <= signed_right;
    case Op::kLt: return signed_left < signed_right;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<uint64_t> evaluate(Bytes expression, const Machine& machine, Layout layout,
                                 std::optional<uint64_t> pushed_first) {
  ValueStack stack(layout);
  if (pushed_first) stack.push(pushed_first);
  ByteReader reader(expression, layout.order);
  for (int steps = 0; !reader.at_end(); ++steps) {
    const auto [op, operand, number] = read_operation(reader, layout);
    if (steps == kMaxSteps || !reader.ok() || !stack.ok()) return std::nullopt;
    switch (op) {
      case Op::kConstant: stack.push(operand); break;
      case Op::kRegister:
        stack.push(machine.read_register(number));
        stack.push(stack.pop() + operand);
        break;
      case Op::kLoad: {
        const uint64_t address = stack.pop();
        if (!stack.ok() || operand == 0 || operand > layout.address_size) return std::nullopt;
        stack.push(machine.read_memory(address, operand));
        break;
      }
      case Op::kDup:
      case Op::kPick: stack.push(stack.peek(operand)); break;
      case Op::kOver: stack.push(stack.peek(1)); break;
      case Op::kDrop: stack.pop(); break;
      case Op::kSwap: {
        const std::array top{stack.pop(), stack.pop()};
        for (const uint64_t value : top) stack.push(value);
        break;
      }
      case Op::kRot: {
        const std::array top{stack.pop(), stack.pop(), stack.pop()};
        for (const uint64_t value : {top[0], top[2], top[1]}) stack.push(value);
        break;
      }
      case Op::kAbs:
        if (as_signed(stack.peek(0), layout) < 0) stack.push(-stack.pop());
        break;
      case Op::kNeg: stack.push(-stack.pop()); break;
      case Op::kNot: stack.push(~stack.pop()); break;
      case Op::kPlusConstant: stack.push(stack.pop() + operand); break;
      case Op::kBranch:
      case Op::kSkip:
        if (op == Op::kSkip || stack.pop() != 0) reader.seek(reader.position() + operand);
        break;
      case Op::kNop: break;
      default: {
        const uint64_t right = stack.pop();
        stack.push(combine(op, stack.pop(), right, layout));
      }
    }
  }
  const uint64_t value = stack.pop();
  return stack.ok() && reader.ok() ? std::optional(value) : std::nullopt;
}

}  // namespace fwk::cfi

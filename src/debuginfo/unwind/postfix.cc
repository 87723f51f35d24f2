// Postfix has arithmetic but no bit operations, comparisons or branches. The masks and shifts that
// compilers and linkers use in call-frame rules can be said in arithmetic.

#include <fmt/core.h>

#include <bit>
#include <vector>

#include "cfi/operation.h"
#include "debuginfo/unwind/rule_text.h"

namespace fwk::debuginfo::unwind {
namespace {

using cfi::Op;

constexpr size_t kMaxPostfixSize = 512;

struct Term {
  std::string text;
  std::optional<int64_t> constant;
  /// If not 0, the value is below this and is not negative.
  int64_t bound = 0;
};

Term constant_term(int64_t value) {
  return {std::to_string(value), value};
}

Term applied(const Term& left, const Term& right, char sign) {
  return {fmt::format("{} {} {}", left.text, right.text, sign)};
}

std::optional<Term> binary_term(Op op, const Term& left, const Term& right) {
  switch (op) {
    case Op::kPlus: return applied(left, right, '+');
    case Op::kMinus: return applied(left, right, '-');
    case Op::kMul: return applied(left, right, '*');
    case Op::kMod: return applied(left, right, '%');
    default: break;
  }
  if (!right.constant || *right.constant < -INT32_MAX || *right.constant > INT32_MAX / 2) return {};
  const int64_t number = *right.constant;
  if (op == Op::kAnd && number < 0 && std::has_single_bit<uint64_t>(-number)) {
    return applied(left, constant_term(-number), '@');
  }
  if (op == Op::kAnd && number >= 0 && std::has_single_bit<uint64_t>(number + 1)) {
    return Term{applied(left, constant_term(number + 1), '%').text, std::nullopt, number + 1};
  }
  if ((op == Op::kShl || op == Op::kShr) && number >= 0 && number < 31) {
    return applied(left, constant_term(1 << number), op == Op::kShl ? '*' : '/');
  }
  if (op == Op::kGe && number >= 0 && number < left.bound) {  // as in every PLT's rule
    return applied(applied(left, constant_term(left.bound - number), '+'),
                   constant_term(left.bound), '/');
  }
  return std::nullopt;
}

/// False if postfix can't say the operation.
bool apply_operation(const cfi::Operation& operation, std::vector<Term>& stack,
                     const Dialect& dialect) {
  const auto [op, operand, number] = operation;
  const Term signed_operand =
      constant_term(dialect.layout.address_size == 8 ? static_cast<int64_t>(operand)
                                                     : static_cast<int32_t>(operand));
  if (op == Op::kNop) return true;
  if (op == Op::kConstant) {
    stack.push_back(signed_operand);
    return true;
  }
  if (op == Op::kRegister) {
    const std::optional<std::string> name = dialect.register_name(number);
    if (name) stack.push_back(operand == 0 ? Term{*name} : applied({*name}, signed_operand, '+'));
    return name.has_value();
  }
  if (stack.empty()) return false;
  Term& top = stack.back();
  switch (op) {
    case Op::kLoad: top = {top.text + " ^"}; return operand == dialect.layout.address_size;
    case Op::kPlusConstant: top = applied(top, signed_operand, '+'); return true;
    case Op::kNeg: top = applied(constant_term(0), top, '-'); return true;
    case Op::kDup: stack.push_back(top); return true;
    case Op::kDrop: stack.pop_back(); return true;
    default: break;
  }
  if (stack.size() < 2) return false;
  Term& second = stack[stack.size() - 2];
  if (op == Op::kSwap) {
    std::swap(top, second);
    return true;
  }
  const std::optional<Term> result = binary_term(op, second, top);
  if (result) second = *result;
  stack.pop_back();
  return result.has_value();
}

}  // namespace

std::optional<std::string> to_postfix(Bytes expression, bool starts_with_cfa,
                                      const Dialect& dialect) {
  std::vector<Term> stack;
  if (starts_with_cfa) stack.push_back({".cfa"});
  for (ByteReader reader(expression, dialect.layout.order); !reader.at_end();) {
    if (!apply_operation(cfi::read_operation(reader, dialect.layout), stack, dialect) ||
        !reader.ok() || (!stack.empty() && stack.back().text.size() > kMaxPostfixSize)) {
      return std::nullopt;
    }
  }
  return stack.empty() ? std::nullopt : std::optional(stack.back().text);
}

}  // namespace fwk::debuginfo::unwind

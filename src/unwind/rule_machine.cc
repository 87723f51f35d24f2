#include "unwind/rule_machine.h"

#include <array>
#include <bit>

#include "cfi/expression.h"

namespace fwk::unwind {
namespace {

using snapshot::Registers;
using symbols::RuleOp;
using symbols::Slot;
using MaybeWord = std::optional<uint64_t>;

class DwarfMachine final : public cfi::Machine {
 public:
  DwarfMachine(const Registers& registers, WordReader& memory)
      : registers_(registers), memory_(memory) {}

  MaybeWord read_register(uint64_t number) const override {
    return number < stack::kMaxRegisters ? registers_.get(number) : std::nullopt;
  }

  MaybeWord read_memory(uint64_t address, unsigned size) const override {
    const Bytes bytes = memory_.from(address);
    if (bytes.size() < size) return std::nullopt;
    const bool is_little = memory_.order() == std::endian::little;
    uint64_t value = 0;
    for (unsigned i = 0; i < size; ++i) value = value << 8 | bytes[is_little ? size - 1 - i : i];
    return value;
  }

 private:
  const Registers& registers_;
  WordReader& memory_;
};

/// The operands of one statement, which fails as a whole if any step does.
class Operands {
 public:
  void push(MaybeWord value) {
    if (value && depth_ < values_.size()) {
      values_[depth_++] = *value;
    } else {
      failed_ = true;
    }
  }

  uint64_t pop() {
    if (depth_ > 0) return values_[--depth_];
    failed_ = true;
    return 0;
  }

  MaybeWord finish() {
    const MaybeWord result = !failed_ && depth_ == 1 ? MaybeWord(values_[0]) : std::nullopt;
    depth_ = 0;
    failed_ = false;
    return result;
  }

 private:
  std::array<uint64_t, 16> values_;
  size_t depth_ = 0;
  bool failed_ = false;
};

MaybeWord calculate(RuleOp::Code code, uint64_t left, uint64_t right) {
  using Code = RuleOp::Code;
  switch (code) {
    case Code::kAdd: return left + right;
    case Code::kSubtract: return left - right;
    case Code::kMultiply: return left * right;
    case Code::kDivide: return right == 0 ? MaybeWord() : left / right;
    case Code::kRemainder: return right == 0 ? MaybeWord() : left % right;
    case Code::kAlignDown: return std::has_single_bit(right) ? left & -right : MaybeWord();
    default: return std::nullopt;
  }
}

void assign(Registers& registers, Slot slot, MaybeWord value) {
  value ? registers.set(slot, *value) : registers.forget(slot);
}

}  // namespace

template <typename Load, typename Store>
void RuleMachine::run(const symbols::UnwindRules& rules, const Registers& callee, Load load,
                      Store store) {
  using Code = RuleOp::Code;
  Operands operands;
  const auto pop = [&] { return arch_.truncated(operands.pop()); };
  for (const RuleOp& op : rules.ops) {
    switch (op.code) {
      case Code::kSum:
      case Code::kSaved: {
        MaybeWord value = load(op.source);
        if (value) value = arch_.truncated(*value + op.value);
        if (value && op.code == Code::kSaved) value = memory_.word(*(last_address_ = value));
        store(op.target, value);
        last_address_.reset();
        break;
      }
      case Code::kConstant: operands.push(op.value); break;
      case Code::kLoad: operands.push(load(op.value)); break;
      case Code::kStore: {
        const MaybeWord value = operands.finish();
        store(op.value, value ? MaybeWord(arch_.truncated(*value)) : std::nullopt);
        last_address_.reset();
        break;
      }
      case Code::kDereference:
        last_address_ = pop();
        operands.push(memory_.word(*last_address_));
        break;
      case Code::kDwarf:
        operands.push(cfi::evaluate(rules.expressions[op.value], DwarfMachine(callee, memory_),
                                    {arch_.word_size, memory_.order()}, load(symbols::kCfaSlot)));
        break;
      default: {
        const uint64_t right = pop();
        operands.push(calculate(op.code, pop(), right));
      }
    }
  }
}

bool RuleMachine::run_call_frame(const symbols::UnwindRules& rules, const Registers& callee,
                                 Registers& caller) {
  caller = callee;
  caller.keep_only(arch_.callee_saved);
  frame_pointer_slot_.reset();
  MaybeWord cfa;
  MaybeWord return_address;
  run(
      rules, callee, [&](Slot slot) { return slot == symbols::kCfaSlot ? cfa : callee.get(slot); },
      [&](Slot slot, MaybeWord value) {
        if (slot == symbols::kCfaSlot) {
          cfa = value;
          assign(caller, arch_.sp, value);
        } else if (slot == symbols::kReturnAddressSlot) {
          return_address = value;
        } else {
          if (slot == arch_.fp) frame_pointer_slot_ = last_address_;
          assign(caller, slot, value);
        }
      });
  // A rule for the pc itself, as ARM's signal frames have, outranks the return address.
  if (!caller.has(arch_.pc)) assign(caller, arch_.pc, return_address);
  return caller.has(arch_.pc) && caller.has(arch_.sp);
}

bool RuleMachine::run_windows(const symbols::UnwindRules& rules, const Registers& callee,
                              WindowsFrameFacts facts, Registers& caller) {
  caller = callee;
  caller.keep_only(arch_.callee_saved | uint64_t{1} << arch_.sp);
  std::array<MaybeWord, symbols::kSlotCount> others;
  others[symbols::kCalleeParametersSlot] = facts.callee_parameter_size;
  others[symbols::kSearchStartSlot] = facts.search_start;
  run(
      rules, callee,
      [&](Slot slot) { return slot < stack::kMaxRegisters ? caller.get(slot) : others[slot]; },
      [&](Slot slot, MaybeWord value) {
        if (slot < stack::kMaxRegisters) {
          assign(caller, slot, value);
        } else {
          others[slot] = value;
        }
      });
  return caller.has(arch_.pc) && caller.has(arch_.sp);
}

}  // namespace fwk::unwind

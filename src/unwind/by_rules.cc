#include "unwind/rule_machine.h"
#include "unwind/strategies.h"

namespace fwk::unwind {
namespace {

using symbols::UnwindRules;

constexpr uint64_t kNullPageEnd = 4096;
// Above a thread's first frame there is little but its thread-local storage.
constexpr uint64_t kMostStackAboveEntry = 4096;

bool run_call_frame_rules(WalkContext& context, const UnwindRules& rules, const Cursor& callee,
                          Cursor& caller) {
  const Architecture& arch = context.arch;
  RuleMachine machine(arch, context.memory);
  const bool found = machine.run_call_frame(rules, callee.registers, caller.registers);
  const auto fp = callee.registers.get(arch.fp);
  const auto slot = machine.frame_pointer_slot();
  if (callee.sp_is_exact || !fp || !slot || *fp <= *slot) return found;

  // The frame pointer points at the saved one, which tells how far the stack pointer is out.
  snapshot::Registers corrected = callee.registers;
  corrected.set(arch.sp, context.sp(callee) + (*fp - *slot));
  return machine.run_call_frame(rules, corrected, caller.registers);
}

bool run_windows_rules(WalkContext& context, const UnwindRules& rules, const Cursor& callee,
                       Cursor& caller) {
  const Architecture& arch = context.arch;
  WindowsFrameFacts facts{callee.callee_parameter_size,
                          context.sp(callee) + callee.callee_parameter_size + rules.frame_size};
  if (const auto ebp = callee.registers.get(arch.fp); ebp && rules.is_realigned) {
    facts.search_start = *ebp + arch.word_size;
  }
  // A system call leaves a copy of the address that it will return to on top of the stack.
  if (rules.kind == UnwindRules::Kind::kFpo && callee.was_interrupted() &&
      context.memory.word(facts.search_start) == context.pc(callee)) {
    facts.search_start += arch.word_size;
  }

  // The records leave out pushes made in a function's body, so the address can be a little higher.
  constexpr int kMostSkippedWords = 3;
  RuleMachine machine(arch, context.memory);
  WindowsFrameFacts tried = facts;
  for (int skipped = 0; skipped <= kMostSkippedWords; ++skipped) {
    if (machine.run_windows(rules, callee.registers, tried, caller.registers) &&
        context.code.likeness(context.pc(caller)) != Likeness::kNone) {
      caller.trust = skipped == 0 ? Trust::kCfi : Trust::kCfiScan;
      return true;
    }
    tried.search_start += arch.word_size;
  }
  return machine.run_windows(rules, callee.registers, facts, caller.registers);
}

/// Whether the caller's frame lies above the callee's. A signal handler may run on another stack.
bool makes_progress(const WalkContext& context, const Cursor& callee, const Cursor& caller) {
  if (caller.trust == Trust::kSignal) return true;
  if (context.sp(caller) != context.sp(callee)) return context.sp(caller) > context.sp(callee);
  // A function whose return address is still in a register may have no frame at all.
  return (callee.was_interrupted() || context.arch.has_link_register()) &&
         context.pc(caller) != context.pc(callee);
}

}  // namespace

RuleOutcome caller_by_rules(WalkContext& context, const Cursor& callee, Cursor& caller) {
  const UnwindRules* rules = context.site(callee).rules;
  if (rules == nullptr) return RuleOutcome::kUnusable;
  if (rules->kind == UnwindRules::Kind::kOutermost) return RuleOutcome::kOutermost;

  caller.trust = rules->is_signal_frame ? Trust::kSignal : Trust::kCfi;
  caller.sp_is_exact = true;
  const bool found = rules->kind == UnwindRules::Kind::kCallFrame
                         ? run_call_frame_rules(context, *rules, callee, caller)
                         : run_windows_rules(context, *rules, callee, caller);
  const Architecture& arch = context.arch;
  const uint64_t sp = context.sp(caller);
  if (!found) {
    const bool is_cut_off = sp > context.sp(callee) && context.memory.from(sp - 1).empty();
    return is_cut_off ? RuleOutcome::kOffStack : RuleOutcome::kUnusable;
  }

  const uint64_t pc = context.code.stripped(context.pc(caller));
  caller.registers.set(arch.pc, pc);
  if (pc < kNullPageEnd && caller.trust != Trust::kSignal) {
    const bool is_near_top = context.memory.from(sp).size() <= kMostStackAboveEntry;
    return pc == 0 && is_near_top ? RuleOutcome::kOutermost : RuleOutcome::kUnusable;
  }
  return makes_progress(context, callee, caller) ? RuleOutcome::kCaller : RuleOutcome::kUnusable;
}

}  // namespace fwk::unwind

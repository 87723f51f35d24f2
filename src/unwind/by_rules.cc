#include "base/path.h"
#include "unwind/rule_machine.h"
#include "unwind/strategies.h"

namespace fwk::unwind {
namespace {

using symbols::UnwindRules;

/// Where each system's threads begin. Their symbols often lack the rule that says so, or have a
/// wrong one.
bool is_thread_entry(WalkContext& context, const Cursor& frame, Site& site) {
  constexpr auto kEntries = std::to_array<std::string_view>(
      {"_start", "__clone", "clone3", "__clone3", "_thread_start", "start_wqthread",
       "RtlUserThreadStart", "_RtlUserThreadStart", "__RtlUserThreadStart@8"});
  const symbols::Resolution* symbol = context.code.symbol_at(site, context.lookup_address(frame));
  if (symbol == nullptr) return false;
  // A PUBLIC record has no end, so it also names the functions after it that have no symbol.
  constexpr uint64_t kLargestEntry = 128;
  const uint64_t start = site.module->base + to_number(symbol->outer.start);
  if (context.pc(frame) - start >= kLargestEntry) return false;
  const std::string_view name = symbol->outer.function;
  if (name != "clone" && name != "thread_start") {
    return std::ranges::find(kEntries, name) != kEntries.end();
  }
  // Programs give these two names to functions of their own.
  const std::string_view module = base_name(site.module->identity.code_file);
  return module.starts_with("libc.") || module.starts_with("libc-") ||
         module.starts_with("libsystem_");
}

bool run_call_frame_rules(WalkContext& context, const UnwindRules& rules, const Cursor& callee,
                          Cursor& caller) {
  const Architecture& arch = context.arch;
  RuleMachine machine(arch, context.memory);
  const bool found = machine.run_call_frame(rules, callee.registers, caller.registers);
  const auto fp = callee.registers.get(arch.fp);
  const uint64_t slot = machine.frame_pointer_slot();
  if (callee.sp_is_exact || !fp || slot == 0 || *fp <= slot) return found;

  // The frame pointer points at the saved one, which tells how far the stack pointer is out.
  snapshot::Registers corrected = callee.registers;
  corrected.set(arch.sp, context.sp(callee) + (*fp - slot));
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
  Site& site = context.site(callee);
  // An interrupted `clone` may be the parent's call.
  if (!callee.was_interrupted()) {
    if (!site.is_thread_entry) site.is_thread_entry = is_thread_entry(context, callee, site);
    if (*site.is_thread_entry) return RuleOutcome::kOutermost;
  }
  const UnwindRules* rules = site.rules;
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
  if (pc < kLowestCodeAddress && caller.trust != Trust::kSignal) return RuleOutcome::kNullCaller;
  // An address on the stack is a saved pointer that wrong rules took for the return address. Other
  // nonsense is shown, as it may be the overwritten address that caused the crash.
  const bool is_on_stack = pc - sp < context.memory.from(sp).size();
  if (is_on_stack && caller.trust != Trust::kSignal) return RuleOutcome::kUnusable;
  return makes_progress(context, callee, caller) ? RuleOutcome::kCaller : RuleOutcome::kUnusable;
}

}  // namespace fwk::unwind

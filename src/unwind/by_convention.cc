#include "base/text.h"
#include "unwind/signal_frame.h"
#include "unwind/strategies.h"

// The steps that rest on the calling convention and the kernel's layouts alone.

namespace fwk::unwind {
namespace {

/// True for the fault of fetching the instruction itself, as after a call through a bad pointer.
bool is_outside_code(WalkContext& context, const Cursor& frame) {
  const uint64_t pc = context.pc(frame);
  if (!context.code.may_be_code(pc)) return true;
  const auto& exception = context.snapshot.exception;
  return context.snapshot.module_at(pc) == nullptr && exception &&
         context.snapshot.system.os != snapshot::Os::kWindows && exception->address == pc;
}

/// After a function's own call returns, the link register still points into that function.
bool link_is_stale(WalkContext& context, uint64_t pc, uint64_t link) {
  if (context.snapshot.module_at(pc) != context.snapshot.module_at(link)) return false;

  const auto function = context.code.function_at(pc);
  const auto linked = context.code.function_at(link - context.arch.call_distance);
  if (function && linked && (function->size != 0 || function->start != linked->start)) {
    return function->start == linked->start;
  }
  if (context.arch.cpu == stack::Cpu::kArm64) {
    if (const auto has_frame = arm64_has_frame(context.snapshot.memory, pc)) return *has_frame;
  }
  // A call to just below the pc, from outside that stretch, is the call that is running.
  constexpr uint64_t kSmallFunction = 512;
  const CallSite call = context.code.call_before(link);
  if (call.kind == CallSite::Kind::kDirect && pc - call.target < kSmallFunction &&
      link - call.target > pc - call.target) {
    return false;
  }
  constexpr uint64_t kFarAfterCall = 1024;
  constexpr uint64_t kFarBeforeCall = 512;
  return pc - link < kFarAfterCall || link - pc < kFarBeforeCall;
}

/// A function with no frame has saved nothing, so its caller's registers are still in place.
Cursor leaf_caller(const Architecture& arch, const Cursor& callee, uint64_t pc, uint64_t sp) {
  Cursor caller{.registers = callee.registers, .trust = Trust::kLeaf};
  caller.registers.keep_only(arch.callee_saved);
  caller.registers.set(arch.pc, pc);
  caller.registers.set(arch.sp, sp);
  return caller;
}

std::optional<Cursor> caller_by_link_register(WalkContext& context, const Cursor& callee) {
  const uint64_t link = context.code.stripped(callee.registers.get(context.arch.link).value_or(0));
  if (!context.code.may_be_code(link)) return std::nullopt;
  if (!is_outside_code(context, callee)) {
    const bool in_module = context.snapshot.module_at(link) != nullptr;
    if (!in_module || context.code.likeness(link) == Likeness::kNone) return std::nullopt;
    if (link_is_stale(context, context.pc(callee), link)) return std::nullopt;
    // A function that has saved its return address and made no call yet is no leaf.
    const auto chained = caller_by_frame_pointer(context, callee);
    if (chained && context.pc(*chained) == link) return std::nullopt;
  }
  Cursor caller = leaf_caller(context.arch, callee, link, context.sp(callee));
  caller.sp_is_exact = false;
  return caller;
}

std::optional<Cursor> caller_on_top_of_stack(WalkContext& context, const Cursor& callee) {
  const uint64_t sp = context.sp(callee);
  const uint64_t top = context.memory.word(sp).value_or(0);
  if (is_outside_code(context, callee)) {
    if (!context.code.may_be_code(top)) return std::nullopt;
  } else {
    // At a function's entry the stack is one word short of alignment, and a frame mends that.
    const bool is_unaligned = (sp + context.arch.word_size) % context.arch.call_alignment == 0;
    if (context.arch.call_alignment == 1 || !is_unaligned) return std::nullopt;
    // Where the chain is kept, both peers follow it past a leaf's caller. Only proof outranks that.
    const bool has_chain = context.arch.chain_is_kept && caller_by_frame_pointer(context, callee);
    if (context.code.likeness(top) < (has_chain ? Likeness::kAfterCall : Likeness::kDoubtful)) {
      return std::nullopt;
    }
  }
  return leaf_caller(context.arch, callee, top, sp + context.arch.word_size);
}

/// A handler returns to the start of a few instructions that end in a system call.
bool may_be_trampoline(WalkContext& context, const Cursor& frame) {
  constexpr uint64_t kTrampolineSize = 16;
  const uint64_t pc = context.pc(frame);
  const auto function = context.code.function_at(pc);
  const bool is_deep_in_function =
      function && function->size != 0 && pc - function->start > kTrampolineSize;
  const bool follows_call =
      context.code.likeness(pc) == Likeness::kAfterCall && (!function || function->start != pc);
  return !is_deep_in_function && !follows_call;
}

std::optional<Cursor> caller_by_back_chain(WalkContext& context, const Cursor& callee) {
  const auto sp = context.memory.word(context.sp(callee));
  if (!sp || *sp <= context.sp(callee)) return std::nullopt;
  // 32-bit ELF systems keep the return address in the frame's second word, and others in its third.
  const bool is_second =
      context.arch.word_size == 4 && context.snapshot.system.os != snapshot::Os::kMacos;
  const auto pc = context.memory.word(*sp + context.arch.word_size * (is_second ? 1 : 2));
  if (!pc || !context.code.may_be_code(*pc)) return std::nullopt;
  return context.caller_at(*pc, *sp, Trust::kFramePointer);
}

}  // namespace

std::optional<Cursor> caller_by_signal_frame(WalkContext& context, const Cursor& callee) {
  const snapshot::Os os = context.snapshot.system.os;
  if (os != snapshot::Os::kLinux && os != snapshot::Os::kAndroid) return std::nullopt;
  Site& site = context.site(callee);
  if (site.is_no_trampoline) return std::nullopt;
  // Where the stack pointer is a lower bound, the frame lies between it and the kernel's own frame
  // record. That search is made only for code that could be the trampoline.
  const uint64_t sp = context.sp(callee);
  uint64_t last = sp;
  if (const auto* module = context.snapshot.module_at(context.pc(callee));
      !callee.sp_is_exact &&
      (module == nullptr || contains(module->identity.code_file, "linux-gate") ||
       contains(module->identity.code_file, "vdso"))) {
    last = std::max(sp, callee.registers.get(context.arch.fp).value_or(0));
  }
  constexpr uint64_t kStackAlignment = 16;
  constexpr uint64_t kLargestSignalFrame = 600;
  for (uint64_t at = sp; at <= last && !context.memory.from(at).empty(); at += kStackAlignment) {
    if (const auto registers = read_signal_frame(context.arch.cpu, context.memory, at)) {
      // Otherwise it is what is left of an earlier signal.
      const bool is_linked =
          last == sp || registers->get(context.arch.fp) == context.memory.word(last);
      if (is_linked && may_be_trampoline(context, callee)) {
        return Cursor{.registers = *registers, .trust = Trust::kSignal};
      }
    }
    if (at == last || !context.spend(1)) break;
  }
  // Only a frame that rules led to has a stack pointer sure enough to settle this.
  site.is_no_trampoline =
      callee.trust == Trust::kCfi && context.memory.from(sp).size() > kLargestSignalFrame;
  return std::nullopt;
}

std::optional<Cursor> caller_of_leaf(WalkContext& context, const Cursor& callee) {
  if (!callee.was_interrupted()) return std::nullopt;
  return context.arch.has_link_register() ? caller_by_link_register(context, callee)
                                          : caller_on_top_of_stack(context, callee);
}

bool ends_frame_chain(WalkContext& context, const Cursor& frame) {
  const Architecture& arch = context.arch;
  const auto fp = frame.registers.get(arch.fp);
  if (!arch.chain_is_kept || arch.chain != FrameChain::kRecordAtPointer || !fp ||
      (frame.trust != Trust::kFramePointer && frame.trust != Trust::kCfi)) {
    return false;
  }
  // Code that keeps no chain, such as a JIT's, can leave a zero there too, but not near the top.
  const bool is_near_top = context.is_near_top(context.sp(frame));
  if (*fp == 0)
    return is_near_top || (arch.has_link_register() && context.site(frame).module != nullptr);
  return *fp >= context.sp(frame) && context.memory.word(*fp + arch.word_size) == 0 &&
         (is_near_top || context.memory.word(*fp) == 0);
}

std::optional<Cursor> caller_by_frame_pointer(WalkContext& context, const Cursor& callee) {
  const Architecture& arch = context.arch;
  if (arch.chain == FrameChain::kBackChain) return caller_by_back_chain(context, callee);
  const auto fp = callee.registers.get(arch.fp);
  if (arch.chain == FrameChain::kNone || !fp || *fp % arch.word_size != 0) return std::nullopt;

  const uint64_t record_size = 2 * arch.word_size;
  const uint64_t record = *fp - (arch.chain == FrameChain::kRecordBelowPointer ? record_size : 0);
  const auto saved_fp = context.memory.word(record);
  const auto saved_pc = context.memory.word(record + arch.word_size);
  if (record < context.sp(callee) || !saved_fp || !saved_pc) return std::nullopt;
  const uint64_t pc = context.code.stripped(*saved_pc);
  if (!context.code.may_be_code(pc) || pc % arch.instruction_alignment != 0) return std::nullopt;

  // Outside every module, only the next link of the chain shows that this is a record at all.
  const bool continues = *saved_fp > record && context.memory.word(*saved_fp);
  if (context.snapshot.module_at(pc) == nullptr) {
    if (!continues && (context.snapshot.mappings.empty() || !arch.chain_is_kept))
      return std::nullopt;
  } else if (!arch.chain_is_kept && context.code.likeness(pc) == Likeness::kNone &&
             !read_signal_frame(arch.cpu, context.memory, record + record_size)) {
    return std::nullopt;
  }
  Cursor caller = context.caller_at(pc, record + record_size, Trust::kFramePointer);
  caller.registers.set(arch.fp, *saved_fp);
  caller.sp_is_exact = arch.record_ends_frame;
  return caller;
}

}  // namespace fwk::unwind

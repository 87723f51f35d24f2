#pragma once

// A thread's registers, for each CPU. `with_registers` gives those that `stack::CpuFacts` names, in
// its order, singly or as arrays. `kFlags` says that the control and integer registers are set.

#include <array>
#include <cstdint>

#include "stack/cpu.h"
#include "wire/record.h"

namespace fwk::wire {

/// A vector register, as a little-endian writer stores it.
using Vector128 = std::array<uint8_t, 16>;

struct X87State {
  uint32_t control_word, status_word, tag_word, error_offset, error_selector, data_offset,
      data_selector;
  std::array<uint8_t, 80> register_area;
  uint32_t cr0_npx_state;
  FWK_RECORD(control_word, status_word, tag_word, error_offset, error_selector, data_offset,
             data_selector, register_area, cr0_npx_state)
};

struct ContextX86 {
  static constexpr uint32_t kFlags = 0x10003;

  uint32_t context_flags, dr0, dr1, dr2, dr3, dr6, dr7;
  X87State float_save;
  uint32_t gs, fs, es, ds, edi, esi, ebx, edx, ecx, eax, ebp, eip, cs, eflags, esp, ss;
  std::array<uint8_t, 512> extended_registers;
  FWK_RECORD(context_flags, dr0, dr1, dr2, dr3, dr6, dr7, float_save, gs, fs, es, ds, edi, esi, ebx,
             edx, ecx, eax, ebp, eip, cs, eflags, esp, ss, extended_registers)

  void with_registers(auto&& visit) { visit(eax, ecx, edx, ebx, esp, ebp, esi, edi, eip, eflags); }
};

struct ContextAmd64 {
  static constexpr uint32_t kFlags = 0x100003;

  uint64_t p1_home, p2_home, p3_home, p4_home, p5_home, p6_home;
  uint32_t context_flags, mx_csr;
  uint16_t cs, ds, es, fs, gs, ss;
  uint32_t eflags;
  uint64_t dr0, dr1, dr2, dr3, dr6, dr7, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11,
      r12, r13, r14, r15, rip;
  std::array<uint8_t, 512> fxsave;
  std::array<uint8_t, 464> padding;
  FWK_RECORD(p1_home, p2_home, p3_home, p4_home, p5_home, p6_home, context_flags, mx_csr, cs, ds,
             es, fs, gs, ss, eflags, dr0, dr1, dr2, dr3, dr6, dr7, rax, rcx, rdx, rbx, rsp, rbp,
             rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, rip, fxsave, padding)

  void with_registers(auto&& visit) {
    visit(rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip);
  }
};

struct VfpState {
  uint64_t fpscr;
  std::array<uint64_t, 32> regs;
  std::array<uint32_t, 8> extra;
  FWK_RECORD(fpscr, regs, extra)
};

struct ContextArm {
  static constexpr uint32_t kFlags = 0x40000002;

  uint32_t context_flags;
  std::array<uint32_t, 16> iregs;
  uint32_t cpsr;
  VfpState float_save;
  FWK_RECORD(context_flags, iregs, cpsr, float_save)

  void with_registers(auto&& visit) { visit(iregs); }
};

struct ContextArm64 {
  static constexpr uint32_t kFlags = 0x400003;

  uint32_t context_flags, cpsr;
  std::array<uint64_t, 31> iregs;
  uint64_t sp, pc;
  std::array<Vector128, 32> float_regs;
  uint32_t fpcr, fpsr;
  std::array<uint32_t, 8> bcr;
  std::array<uint64_t, 8> bvr;
  std::array<uint32_t, 2> wcr;
  std::array<uint64_t, 2> wvr;
  FWK_RECORD(context_flags, cpsr, iregs, sp, pc, float_regs, fpcr, fpsr, bcr, bvr, wcr, wvr)

  void with_registers(auto&& visit) { visit(iregs, sp, pc); }
};

/// Breakpad's, from before Windows defined one.
struct ContextArm64Old {
  static constexpr uint32_t kFlags = 0x80000002;

  uint64_t context_flags;
  std::array<uint64_t, 31> iregs;
  uint64_t sp, pc;
  uint32_t cpsr, fpsr, fpcr;
  std::array<Vector128, 32> float_regs;
  FWK_RECORD(context_flags, iregs, sp, pc, cpsr, fpsr, fpcr, float_regs)

  void with_registers(auto&& visit) { visit(iregs, sp, pc); }
};

/// For both widths.
struct ContextMips {
  static constexpr uint32_t kFlags = 0x40002;

  uint32_t context_flags, padding1;
  std::array<uint64_t, 32> iregs;
  uint64_t mdhi, mdlo;
  std::array<uint32_t, 3> hi;
  std::array<uint32_t, 3> lo;
  uint32_t dsp_control, padding2;
  uint64_t epc, badvaddr;
  uint32_t status, cause;
  std::array<uint64_t, 32> float_regs;
  uint32_t fpcsr, fir;
  FWK_RECORD(context_flags, padding1, iregs, mdhi, mdlo, hi, lo, dsp_control, padding2, epc,
             badvaddr, status, cause, float_regs, fpcsr, fir)

  void with_registers(auto&& visit) { visit(iregs, epc); }
};

template <typename Word>
struct ContextRiscv {
  static constexpr uint32_t kFlags = sizeof(Word) == 4 ? 0x800001 : 0x8000001;

  uint32_t context_flags, version;
  Word pc;
  std::array<Word, 31> x1_to_x31;
  std::array<Word, 32> float_regs;
  uint32_t fcsr;
  FWK_RECORD(context_flags, version, pc, x1_to_x31, float_regs, fcsr)

  void with_registers(auto&& visit) {
    Word zero = 0;
    visit(zero, x1_to_x31, pc);
  }
};

struct ContextPpc {
  static constexpr uint32_t kFlags = 0x20000001;

  uint32_t context_flags, srr0, srr1;
  std::array<uint32_t, 32> gpr;
  uint32_t cr, xer, lr, ctr, mq, vrsave;
  std::array<uint8_t, 840> padding;
  FWK_RECORD(context_flags, srr0, srr1, gpr, cr, xer, lr, ctr, mq, vrsave, padding)

  void with_registers(auto&& visit) { visit(gpr, srr0, lr); }
};

struct ContextPpc64 {
  static constexpr uint32_t kFlags = 0x1000001;

  uint64_t context_flags, srr0, srr1;
  std::array<uint64_t, 32> gpr;
  uint64_t cr, xer, lr, ctr, vrsave;
  std::array<uint8_t, 840> padding;
  FWK_RECORD(context_flags, srr0, srr1, gpr, cr, xer, lr, ctr, vrsave, padding)

  void with_registers(auto&& visit) { visit(gpr, srr0, lr); }
};

struct ContextSparc {
  static constexpr uint32_t kFlags = 0x10000003;

  uint32_t context_flags, padding1;
  std::array<uint64_t, 32> g_r;
  uint64_t ccr, pc, npc, y, asi, fprs;
  std::array<uint8_t, 272> padding2;
  FWK_RECORD(context_flags, padding1, g_r, ccr, pc, npc, y, asi, fprs, padding2)

  void with_registers(auto&& visit) { visit(g_r, pc); }
};

static_assert(kSize<ContextX86> == 716);
static_assert(kSize<ContextAmd64> == 1232);
static_assert(kSize<ContextArm> == 368);
static_assert(kSize<ContextArm64> == 912);
static_assert(kSize<ContextArm64Old> == 796);
static_assert(kSize<ContextMips> == 600);
static_assert(kSize<ContextRiscv<uint32_t>> == 268);
static_assert(kSize<ContextRiscv<uint64_t>> == 524);
static_assert(kSize<ContextPpc> == 1004);
static_assert(kSize<ContextPpc64> == 1160);
static_assert(kSize<ContextSparc> == 584);

/// Calls `visit` with a zeroed context of the kind that `cpu` stores in `size` bytes; for an
/// unknown CPU, not at all.
void with_context_of(stack::Cpu cpu, size_t size, auto&& visit) {
  using enum stack::Cpu;
  switch (cpu) {
    case kX86: return visit(ContextX86{});
    case kAmd64: return visit(ContextAmd64{});
    case kArm: return visit(ContextArm{});
    case kArm64:
      return size == kSize<ContextArm64Old> ? visit(ContextArm64Old{}) : visit(ContextArm64{});
    case kMips:
    case kMips64: return visit(ContextMips{});
    case kRiscv: return visit(ContextRiscv<uint32_t>{});
    case kRiscv64: return visit(ContextRiscv<uint64_t>{});
    case kPpc: return visit(ContextPpc{});
    case kPpc64: return visit(ContextPpc64{});
    case kSparc: return visit(ContextSparc{});
    case kUnknown: return;
  }
}

/// Calls `visit(number, field)` for each register that `stack::CpuFacts` names.
void for_each_register(auto& context, auto&& visit) {
  stack::Register number = 0;
  const auto visit_group = [&]<typename Group>(Group& group) {
    if constexpr (std::integral<Group>) {
      visit(number++, group);
    } else {
      for (auto& field : group) visit(number++, field);
    }
  };
  context.with_registers([&](auto&... groups) { (visit_group(groups), ...); });
}

}  // namespace fwk::wire

#include "stack/cpu.h"

#include <algorithm>

#include "base/text.h"

namespace fwk::stack {
namespace {

constexpr std::string_view kX86Names[] = {"eax", "ecx", "edx", "ebx", "esp",
                                          "ebp", "esi", "edi", "eip", "eflags"};
constexpr std::string_view kAmd64Names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi",
                                            "rbp", "rsp", "r8",  "r9",  "r10", "r11",
                                            "r12", "r13", "r14", "r15", "rip"};
constexpr std::string_view kArmNames[] = {"r0", "r1", "r2",  "r3",  "r4",  "r5", "r6", "r7",
                                          "r8", "r9", "r10", "r11", "r12", "sp", "lr", "pc"};
constexpr std::string_view kArm64Names[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",  "pc"};
constexpr std::string_view kMipsNames[] = {"zero", "at", "v0", "v1", "a0", "a1", "a2", "a3", "t0",
                                           "t1",   "t2", "t3", "t4", "t5", "t6", "t7", "s0", "s1",
                                           "s2",   "s3", "s4", "s5", "s6", "s7", "t8", "t9", "k0",
                                           "k1",   "gp", "sp", "fp", "ra", "pc"};
constexpr std::string_view kRiscvNames[] = {"zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0",
                                            "s1",   "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7",
                                            "s2",   "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10",
                                            "s11",  "t3", "t4", "t5", "t6", "pc"};
constexpr std::string_view kPpcNames[] = {
    "r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",   "r9",  "r10", "r11",
    "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20",  "r21", "r22", "r23",
    "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31", "srr0", "lr"};
constexpr std::string_view kSparcNames[] = {"g0", "g1", "g2", "g3", "g4", "g5", "g6", "g7", "o0",
                                            "o1", "o2", "o3", "o4", "o5", "o6", "o7", "l0", "l1",
                                            "l2", "l3", "l4", "l5", "l6", "l7", "i0", "i1", "i2",
                                            "i3", "i4", "i5", "i6", "i7", "pc"};

// In the order of `Cpu`.
constexpr CpuFacts kFacts[] = {
    {"unknown", 8, {}, kNoRegister, kNoRegister, kNoRegister, kNoRegister},
    {"x86", 4, kX86Names, 8, 4, 5, kNoRegister},
    {"amd64", 8, kAmd64Names, 16, 7, 6, kNoRegister},
    {"arm", 4, kArmNames, 15, 13, 11, 14},
    {"arm64", 8, kArm64Names, 32, 31, 29, 30},
    {"mips", 4, kMipsNames, 32, 29, 30, 31},
    {"mips64", 8, kMipsNames, 32, 29, 30, 31},
    {"riscv", 4, kRiscvNames, 32, 2, 8, 1},
    {"riscv64", 8, kRiscvNames, 32, 2, 8, 1},
    {"ppc", 4, kPpcNames, 32, 1, 31, 33},
    {"ppc64", 8, kPpcNames, 32, 1, 31, 33},
    {"sparc", 4, kSparcNames, 32, 14, 30, 15},
};

}  // namespace

const CpuFacts& facts_of(Cpu cpu) {
  return kFacts[static_cast<size_t>(cpu)];
}

std::optional<Register> find_register(Cpu cpu, std::string_view name) {
  const CpuFacts& facts = facts_of(cpu);
  take_prefix(name, "$");
  const auto found = std::ranges::find(facts.registers, name);
  if (found != facts.registers.end()) return found - facts.registers.begin();
  if (name == "fp" && facts.fp != kNoRegister) return facts.fp;
  if (name == "lr" && facts.link != kNoRegister) return facts.link;
  return std::nullopt;
}

}  // namespace fwk::stack

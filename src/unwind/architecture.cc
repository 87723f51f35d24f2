#include "unwind/architecture.h"

namespace fwk::unwind {
namespace {

constexpr uint64_t bit(unsigned number) {
  return uint64_t{1} << number;
}

constexpr uint64_t bits(unsigned first, unsigned last) {
  return bit(last + 1) - bit(first);
}

}  // namespace

Architecture architecture_of(const snapshot::System& system) {
  using snapshot::Os;
  using stack::Cpu;
  const bool is_apple = system.os == Os::kMacos || system.os == Os::kIos;
  const bool is_windows = system.os == Os::kWindows;

  Architecture arch{stack::facts_of(system.cpu), system.cpu};
  switch (system.cpu) {
    case Cpu::kX86:
      arch.callee_saved = bit(3) | bits(5, 7);
      arch.chain = FrameChain::kRecordAtPointer;
      arch.chain_is_kept = is_apple || is_windows;
      break;
    case Cpu::kAmd64:
      arch.callee_saved = bit(3) | bit(6) | bits(12, 15) | (is_windows ? bits(4, 5) : 0);
      arch.call_alignment = 16;
      arch.home_area = is_windows ? 32 : 0;
      // On Windows rbp may point anywhere in a frame.
      arch.chain = is_windows ? FrameChain::kNone : FrameChain::kRecordAtPointer;
      arch.chain_is_kept = is_apple;
      break;
    case Cpu::kArm:
      arch.callee_saved = bits(4, 11);
      arch.call_distance = 2;
      // Elsewhere ARM and Thumb code, and each compiler, lay the record out differently.
      if (is_apple) {
        arch.fp = 7;
        arch.chain = FrameChain::kRecordAtPointer;
        arch.chain_is_kept = true;
      }
      break;
    case Cpu::kArm64:
      arch.callee_saved = bits(19, 29);
      arch.call_distance = arch.instruction_alignment = 4;
      arch.chain = FrameChain::kRecordAtPointer;
      arch.record_ends_frame = is_apple;
      arch.chain_is_kept = true;
      break;
    case Cpu::kMips:
    case Cpu::kMips64:
      arch.callee_saved = bits(16, 23) | bits(28, 30);
      arch.home_area = system.cpu == Cpu::kMips ? 16 : 0;
      arch.call_distance = 8;  // The call is followed by a delay slot.
      arch.instruction_alignment = 4;
      break;
    case Cpu::kRiscv:
    case Cpu::kRiscv64:
      arch.callee_saved = bits(8, 9) | bits(18, 27);
      arch.call_distance = arch.instruction_alignment = 2;  // A call may be compressed.
      arch.chain = FrameChain::kRecordBelowPointer;
      break;
    case Cpu::kPpc:
    case Cpu::kPpc64:
      arch.callee_saved = bits(14, 31);
      arch.call_distance = arch.instruction_alignment = 4;
      arch.chain = FrameChain::kBackChain;
      arch.chain_is_kept = true;
      break;
    case Cpu::kSparc:
      arch.call_distance = 0;  // What is saved is the address of the call itself.
      arch.instruction_alignment = 4;
      break;
    case Cpu::kUnknown: break;
  }
  return arch;
}

}  // namespace fwk::unwind

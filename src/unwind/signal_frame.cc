#include "unwind/signal_frame.h"

#include <array>
#include <span>

namespace fwk::unwind {
namespace {

using snapshot::Registers;

/// Reads words into the registers that `order` numbers.
Registers read_registers(ByteReader& reader, std::span<const stack::Register> order,
                         unsigned word_size) {
  Registers registers;
  for (const stack::Register number : order) registers.set(number, reader.word(word_size));
  return registers;
}

/// A `ucontext_t`.
std::optional<Registers> amd64_signal_frame(ByteReader reader, uint64_t sp) {
  constexpr std::array<stack::Register, 17> kOrder = {8, 9, 10, 11, 12, 13, 14, 15, 5,
                                                      4, 6, 3,  1,  0,  2,  7,  16};
  constexpr uint16_t kUserCodeSegment = 0x33;
  constexpr uint64_t kFarthestFloatState = 1024;
  const uint64_t flags = reader.u64();
  const uint64_t link = reader.u64();
  if (flags > 7 || link != 0) return std::nullopt;
  reader.seek(40);
  const Registers registers = read_registers(reader, kOrder, 8);
  reader.seek(184);
  const uint16_t code_segment = reader.u16();
  reader.seek(224);
  const uint64_t float_state = reader.u64();
  if (code_segment != kUserCodeSegment || float_state - sp > kFarthestFloatState) {
    return std::nullopt;
  }
  return registers;
}

/// The signal's number, then a `sigcontext`; or with SA_SIGINFO a `siginfo_t` and a `ucontext_t`.
std::optional<Registers> x86_signal_frame(ByteReader reader, uint64_t sp) {
  constexpr std::array<stack::Register, 8> kOrder = {7, 6, 5, 4, 3, 2, 1, 0};
  constexpr uint64_t kContextInUcontext = 12 + 128 + 20;
  reader.skip(4);
  const bool has_info = reader.u32() == sp + 12;
  const uint64_t context = has_info ? kContextInUcontext : 4;
  reader.seek(context + 12);
  const uint16_t data_segment = reader.u16();
  reader.seek(context + 16);
  Registers registers = read_registers(reader, kOrder, 4);
  reader.seek(context + 56);
  registers.set(stack::facts_of(stack::Cpu::kX86).pc, reader.u32());
  const uint16_t code_segment = reader.u16();
  reader.seek(context + 68);
  // The stack pointer is saved twice. The segments are a 64-bit kernel's or a 32-bit one's.
  const bool is_frame = reader.u32() == registers.get(stack::facts_of(stack::Cpu::kX86).sp) &&
                        ((code_segment == 0x23 && data_segment == 0x2b) ||
                         (code_segment == 0x73 && data_segment == 0x7b));
  return is_frame ? std::optional(registers) : std::nullopt;
}

/// A `siginfo_t` and a `ucontext_t`, in which the floating-point record follows the registers.
std::optional<Registers> arm64_signal_frame(ByteReader reader) {
  constexpr uint64_t kRegisters = 128 + 176 + 8;
  constexpr uint64_t kFloatRecord = 128 + 176 + 288;
  constexpr uint32_t kFloatMagic = 0x46508001;
  constexpr uint32_t kFloatRecordSize = 528;
  reader.seek(kFloatRecord);
  if (reader.u32() != kFloatMagic || reader.u32() != kFloatRecordSize) return std::nullopt;
  reader.seek(kRegisters);
  Registers registers;
  for (stack::Register number = 0; number <= stack::facts_of(stack::Cpu::kArm64).pc; ++number) {
    registers.set(number, reader.u64());
  }
  return registers;
}

}  // namespace

std::optional<Registers> read_signal_frame(stack::Cpu cpu, WordReader& memory, uint64_t sp) {
  const ByteReader reader(memory.from(sp), memory.order());
  switch (cpu) {
    case stack::Cpu::kAmd64: return amd64_signal_frame(reader, sp);
    case stack::Cpu::kX86: return x86_signal_frame(reader, sp);
    case stack::Cpu::kArm64: return arm64_signal_frame(reader);
    default: return std::nullopt;
  }
}

}  // namespace fwk::unwind

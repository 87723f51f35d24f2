#include "unwind/call_site.h"

namespace fwk::unwind {
namespace {

using Kind = CallSite::Kind;

// Holds the longest call of any CPU.
constexpr uint64_t kCallWindow = 8;

uint64_t sign_extended(uint64_t value, unsigned bits) {
  return static_cast<uint64_t>(static_cast<int64_t>(value << (64 - bits)) >> (64 - bits));
}

/// The length of `call r/m` from its opcode on, given the two bytes that follow that.
size_t indirect_call_size(uint8_t modrm, uint8_t sib) {
  const unsigned mode = modrm >> 6;
  const unsigned base = modrm & 7;
  if (mode == 3) return 2;
  const bool has_sib = base == 4;
  const bool is_absolute = mode == 0 && (has_sib ? (sib & 7) == 5 : base == 5);
  return 2 + (has_sib ? 1 : 0) + (mode == 2 || is_absolute ? 4 : mode);
}

CallSite x86_call(Bytes code, uint64_t end) {
  const auto back = [&](size_t distance) {
    return distance == 0 ? 0 : code[kCallWindow - distance];
  };
  for (size_t size = 2; size <= 7; ++size) {
    const bool is_call = back(size) == 0xff && (back(size - 1) & 0x38) == 0x10;
    if (is_call && indirect_call_size(back(size - 1), back(size - 2)) == size)
      return {Kind::kIndirect};
  }
  if (back(5) != 0xe8) return {Kind::kNoCall};
  return {Kind::kDirect, end + sign_extended(ByteReader(code.last(4)).u32(), 32)};
}

CallSite arm64_call(uint32_t instruction, uint64_t end) {
  if (instruction >> 26 == 0b100101) {  // bl
    return {Kind::kDirect, end - 4 + sign_extended(instruction << 2, 28)};
  }
  // blr, and its forms that authenticate the target.
  return {(instruction & 0xfefff000) == 0xd63f0000 ? Kind::kIndirect : Kind::kNoCall};
}

CallSite arm_call(uint32_t instruction, uint64_t end) {
  const bool is_bl = (instruction >> 24 & 0xf) == 0b1011;
  if (is_bl || instruction >> 25 == 0b1111101) {
    const uint32_t half_word = instruction >> 28 == 0xf ? (instruction >> 23 & 2) : 0;
    return {Kind::kDirect, end + 4 + sign_extended(instruction << 2, 26) + half_word};
  }
  return {(instruction & 0x0ffffff0) == 0x012fff30 ? Kind::kIndirect : Kind::kNoCall};
}

CallSite thumb_call(uint32_t instruction, uint64_t end) {
  const uint32_t first = instruction & 0xffff;
  const uint32_t second = instruction >> 16;
  if (first >> 11 == 0b11110 && second >> 14 == 0b11) {  // bl and blx
    const uint32_t sign = first >> 10 & 1;
    const uint32_t high = ~((second >> 13 & 1) ^ sign) & 1;
    const uint32_t low = ~((second >> 11 & 1) ^ sign) & 1;
    const uint32_t distance =
        sign << 24 | high << 23 | low << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1;
    const bool stays_thumb = (second & 0x1000) != 0;
    return {Kind::kDirect, (stays_thumb ? end : end & ~uint64_t{3}) + sign_extended(distance, 25)};
  }
  return {(second & 0xff87) == 0x4780 ? Kind::kIndirect : Kind::kNoCall};
}

/// jal, jalr, and the branches that link.
bool is_mips_call(uint32_t instruction) {
  const uint32_t opcode = instruction >> 26;
  return opcode == 3 || (opcode == 0 && (instruction & 0x3f) == 9) ||
         (opcode == 1 && (instruction >> 18 & 7) == 0b100);
}

/// jal or jalr that links in ra, or their compressed forms.
bool is_riscv_call(uint32_t instruction, bool has_compressed_jal) {
  const uint32_t compressed = instruction >> 16;
  return (instruction & 0xff7) == 0x0e7 ||
         ((compressed & 0xf07f) == 0x9002 && compressed != 0x9002) ||
         (has_compressed_jal && (compressed & 0xe003) == 0x2001);
}

CallSite call_if(bool is_call) {
  return {is_call ? Kind::kIndirect : Kind::kNoCall};
}

}  // namespace

std::optional<bool> arm64_has_frame(const snapshot::Memory& memory, uint64_t pc) {
  constexpr int kMostInstructions = 256;
  for (int count = 0; count < kMostInstructions; ++count) {
    ByteReader code(memory.bytes_at(pc, 4));
    const uint32_t instruction = code.u32();
    const bool loads_record = (instruction & 0xfe407fff) == 0xa8407bfd;   // ldp x29, x30, [sp]
    const bool stores_record = (instruction & 0xfe407fff) == 0xa8007bfd;  // stp x29, x30, [sp]
    const bool links_record = (instruction & 0xffc003ff) == 0x910003fd;   // add x29, sp, #n
    const bool returns = (instruction & 0xfffff000) == 0xd65f0000;
    const bool jumps_to_register = (instruction & 0xfefff000) == 0xd61f0000;
    if (!code.ok() || jumps_to_register) break;
    if (loads_record || arm64_call(instruction, pc).kind != Kind::kNoCall) return true;
    if (stores_record || links_record || returns) return false;
    // The frame is the same on both sides of a conditional branch, so only `b` is followed.
    pc += instruction >> 26 == 0b000101 ? sign_extended(instruction << 2, 28) : 4;
  }
  return std::nullopt;
}

CallSite find_call_site(stack::Cpu cpu, const snapshot::Memory& memory, uint64_t return_address) {
  using stack::Cpu;
  const bool is_thumb = cpu == Cpu::kArm && return_address % 2 == 1;
  const uint64_t end = is_thumb ? return_address - 1 : return_address;
  const Bytes code = memory.bytes_at(end - kCallWindow, kCallWindow);
  if (code.size() < kCallWindow) return {};

  // ARM's and RISC-V's instructions are little-endian even where their data is not.
  const uint32_t last = ByteReader(code.last(4)).u32();
  switch (cpu) {
    case Cpu::kX86:
    case Cpu::kAmd64: return x86_call(code, end);
    case Cpu::kArm: return is_thumb ? thumb_call(last, end) : arm_call(last, end);
    case Cpu::kArm64: return arm64_call(last, end);
    case Cpu::kMips:
    case Cpu::kMips64: return call_if(is_mips_call(ByteReader(code, memory.order()).u32()));
    case Cpu::kRiscv:
    case Cpu::kRiscv64: return call_if(is_riscv_call(last, cpu == Cpu::kRiscv));
    default: return {};
  }
}

}  // namespace fwk::unwind

// ARM's exception tables: for each function, instructions that pop its frame.

#include <bit>

#include "debuginfo/unwind/tables.h"

namespace fwk::debuginfo::unwind {
namespace {

constexpr uint32_t kArmSp = 13;
constexpr uint32_t kArmLr = 14;
constexpr uint32_t kArmPc = 15;
constexpr uint32_t kCannotUnwind = 1;
constexpr uint32_t kIsCompact = 1U << 31;

/// Follows a 31-bit offset that counts from its own address.
uint32_t follow_offset(uint32_t word, uint64_t address) {
  return address + (static_cast<int32_t>(word << 1) >> 1);
}

/// Instructions are packed into words from the top byte down, after a header that varies.
std::vector<uint8_t> arm_instructions(ByteReader reader) {
  uint32_t word = reader.u32();
  uint32_t more_words = 0;
  int bytes_left = 3;
  if ((word & kIsCompact) == 0) {  // the address of a personality routine
    word = reader.u32();
    more_words = word >> 24;
  } else if ((word >> 24 & 0xf) != 0) {
    more_words = word >> 16 & 0xff;
    bytes_left = 2;
  }
  std::vector<uint8_t> instructions;
  for (; reader.ok(); word = reader.u32(), bytes_left = 4) {
    while (bytes_left-- > 0) instructions.push_back(word >> (8 * bytes_left));
    if (more_words-- == 0) return instructions;
  }
  return {};
}

/// Follows the instructions' virtual stack pointer, which ends as the CFA.
class ArmFrame {
 public:
  /// False at an instruction that forbids unwinding, or that rules can't say.
  bool run(Bytes instructions) {
    ByteReader reader(instructions);
    while (!reader.at_end()) {
      const uint8_t code = reader.u8();
      const auto doubles = [](unsigned count) { return 8 * (count + 1); };
      switch (code) {
        case 0x00 ... 0x3f: offset_ += 4 * code + 4; break;
        case 0x40 ... 0x7f: offset_ -= 4 * (code & 0x3f) + 4; break;
        case 0x80 ... 0x8f: {
          const uint32_t mask = (code & 0xfU) << 12 | uint32_t{reader.u8()} << 4;
          if (mask == 0) return false;
          pop(mask);
          break;
        }
        case 0x90 ... 0x9f:
          if (popped_ != 0) return false;
          base_ = code & 0xf;
          offset_ = 0;
          break;
        case 0xa0 ... 0xaf: pop(((2U << (code & 7)) - 1) << 4 | (code & 8U) << 11); break;
        case 0xb0: return true;
        case 0xb1: pop(reader.u8() & 0xf); break;
        case 0xb2: offset_ += 0x204 + 4 * int64_t{static_cast<uint32_t>(reader.uleb128())}; break;
        // The rest pop registers that stackwalkers do not track.
        case 0xb3: offset_ += doubles(reader.u8() & 0xf) + 4; break;
        case 0xb4: offset_ += 4; break;
        case 0xb8 ... 0xbf: offset_ += doubles(code & 7) + 4; break;
        case 0xc0 ... 0xc5:
        case 0xd0 ... 0xd7: offset_ += doubles(code & 7); break;
        case 0xc7: offset_ += 4 * std::popcount(reader.u8()); break;
        case 0xc6:
        case 0xc8:
        case 0xc9: offset_ += doubles(reader.u8() & 0xf); break;
        default: return false;
      }
    }
    return reader.ok() && !instructions.empty();
  }

  void add_to(Records& records, Span code) const {
    cfi::Row row = row_with_cfa(base_, offset_);
    for (uint32_t number = 0; number <= kArmPc; ++number) {
      if (is_popped(number)) row.registers[number] = saved_at(slots_[number] - offset_);
    }
    const uint32_t return_column = is_popped(kArmPc) ? kArmPc : kArmLr;
    row.return_address = row.registers[return_column];
    // Only a signal's trampoline restores both.
    records.begin(code, row, {return_column, is_popped(kArmPc) && is_popped(kArmSp)});
  }

 private:
  bool is_popped(uint32_t number) const { return (popped_ >> number & 1) != 0; }

  void pop(uint32_t mask) {
    popped_ |= mask;
    for (; mask != 0; mask &= mask - 1, offset_ += 4) slots_[std::countr_zero(mask)] = offset_;
  }

  uint32_t base_ = kArmSp;
  int64_t offset_ = 0;
  uint32_t popped_ = 0;
  std::array<int64_t, 16> slots_{};
};

}  // namespace

void read_arm_index(const Object& object, Records& records) {
  const Section* index = object.find("ARM.exidx");
  if (index == nullptr) return;
  const std::endian order = object.layout.order;
  for (size_t offset = 0; offset + 8 <= index->stored.size(); offset += 8) {
    const uint64_t address = index->address + offset;
    ByteReader reader(index->stored.subspan(offset), order);
    const uint64_t start = follow_offset(reader.u32(), address);
    const Bytes in_place = index->stored.subspan(offset + 4, 4);
    const uint32_t data = reader.u32();
    // An entry lasts until the next, and the last to the end of the code.
    const uint64_t end = reader.at_end() ? UINT32_MAX : follow_offset(reader.u32(), address + 8);
    const Span code = object.code_span({start, end});
    if (code.empty() || data == kCannotUnwind) continue;
    const Bytes words =
        (data & kIsCompact) != 0 ? in_place : object.from(follow_offset(data, address + 4));
    ArmFrame frame;
    if (frame.run(arm_instructions(ByteReader(words, order)))) frame.add_to(records, code);
  }
  records.end_table();
}

}  // namespace fwk::debuginfo::unwind

#include "snapshot/linux.h"

#include <csignal>

#include "base/text.h"

namespace fwk::snapshot {
namespace {

// For each of our register numbers, its slot in the kernel's set.
constexpr uint8_t kX86Slots[] = {6, 1, 2, 0, 15, 5, 3, 4, 12, 14};
constexpr uint8_t kAmd64Slots[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};

struct SetLayout {
  size_t slot_count = 0;
  std::optional<size_t> flags_slot;
  /// Empty where the slots are in our order.
  std::span<const uint8_t> slots;
};

SetLayout set_layout_of(stack::Cpu cpu) {
  using enum stack::Cpu;
  switch (cpu) {
    case kX86: return {17, 14, kX86Slots};
    case kAmd64: return {27, 18, kAmd64Slots};
    case kArm: return {18, 16};
    case kArm64: return {34, 33};
    case kRiscv:
    case kRiscv64: return {32};
    default: return {};
  }
}

}  // namespace

// 7f5140cdc000-7f5140d02000 r-xp 00000000 08:01 1315    /lib/ld-2.23.so
std::optional<Mapping> parse_maps_line(std::string_view line) {
  const auto start = parse_integer<uint64_t>(take_until(line, '-'), 16);
  const auto end = parse_integer<uint64_t>(take_until(line, ' '), 16);
  const std::string_view access = take_until(line, ' ');
  const auto offset = parse_integer<uint64_t>(take_until(line, ' '), 16);
  if (!start || !end || *end < *start || access.size() < 3 || !offset) return std::nullopt;
  take_until(line, ' ');  // the device
  take_until(line, ' ');  // the inode
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  return Mapping{.address = *start,
                 .size = *end - *start,
                 .readable = access[0] == 'r',
                 .writable = access[1] == 'w',
                 .executable = access[2] == 'x',
                 .name = line,
                 .file_offset = *offset};
}

std::string_view proc_value(std::string_view text, std::string_view key) {
  while (!text.empty()) {
    std::string_view line = take_line(text);
    if (line.starts_with(key) && trim(take_until(line, ':')) == key) return trim(line);
  }
  return {};
}

uint64_t tagged_value(ByteReader list, unsigned word_size, uint64_t tag) {
  while (!list.at_end()) {
    const uint64_t found = list.word(word_size);
    const uint64_t value = list.word(word_size);
    if (found == tag) return value;
  }
  return 0;
}

std::optional<RegisterSet> read_register_set(ByteReader set, stack::Cpu cpu) {
  const SetLayout layout = set_layout_of(cpu);
  const stack::CpuFacts& facts = stack::facts_of(cpu);
  std::array<uint64_t, stack::kMaxRegisters> slots{};
  for (uint64_t& slot : std::span(slots).first(layout.slot_count)) slot = set.word(facts.word_size);
  if (layout.slot_count == 0 || !set.ok()) return std::nullopt;
  // RISC-V keeps the program counter in place of the register that is always zero.
  if (cpu == stack::Cpu::kRiscv || cpu == stack::Cpu::kRiscv64)
    std::swap(slots[0], slots[facts.pc]);

  RegisterSet found;
  for (size_t number = 0; number < facts.registers.size(); ++number) {
    found.registers.set(number, slots[layout.slots.empty() ? number : layout.slots[number]]);
  }
  if (layout.flags_slot) found.flags = slots[*layout.flags_slot];
  return found;
}

bool has_fault_address(int signal, int code) {
  const bool is_fault = signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
                        signal == SIGFPE || signal == SIGTRAP || signal == SIGSYS;
  return is_fault && code > 0;
}

}  // namespace fwk::snapshot

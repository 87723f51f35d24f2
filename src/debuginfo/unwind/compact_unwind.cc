// Apple's compact unwind: a two-level table that gives each run of functions one 32-bit encoding.

#include "debuginfo/unwind/tables.h"

namespace fwk::debuginfo::unwind {
namespace {

constexpr uint32_t kRegularPage = 2;
constexpr uint32_t kCompressedPage = 3;

struct CompactEntry {
  uint64_t offset;
  uint32_t encoding;
};

std::vector<CompactEntry> read_compact_entries(Bytes section, Workspace& workspace) {
  const auto at = [&](uint64_t offset) {
    ByteReader reader(section);
    reader.seek(offset);
    return reader;
  };
  ByteReader header(section);
  if (header.u32() != 1) return {};
  const uint64_t common_offset = header.u32();
  const uint32_t common_count = header.u32();
  header.skip(8);
  ByteReader index = at(header.u32());
  std::vector<CompactEntry> entries;
  for (uint32_t pages = header.u32(); pages > 0 && index.ok(); --pages) {
    const uint64_t first_function = index.u32();
    const uint64_t page_offset = index.u32();
    index.skip(4);
    if (page_offset == 0) {  // marks the end of the last function
      entries.push_back({first_function, 0});
      break;
    }
    ByteReader page = at(page_offset);
    const uint32_t kind = page.u32();
    ByteReader rows = at(page_offset + page.u16());
    const uint16_t count = page.u16();
    const uint64_t own_encodings = page_offset + page.u16();
    if (!workspace.spend(count * sizeof(CompactEntry))) break;
    for (uint16_t i = 0; i < count && rows.ok(); ++i) {
      const uint32_t word = rows.u32();
      const uint32_t choice = word >> 24;
      if (kind == kRegularPage) {
        entries.push_back({word, rows.u32()});
      } else if (kind == kCompressedPage) {
        const uint64_t place = choice < common_count ? common_offset + 4 * choice
                                                     : own_encodings + 4 * (choice - common_count);
        entries.push_back({first_function + (word & 0xffffff), at(place).u32()});
      }
    }
  }
  return entries;
}

std::optional<cfi::Row> intel_row(uint32_t encoding, Bytes code, stack::Cpu cpu) {
  enum Mode { kFramePointer = 1, kSmallFrame, kLargeFrame };
  const stack::CpuFacts& facts = stack::facts_of(cpu);
  const int64_t word = facts.word_size;
  // The registers that an encoding can name, by DWARF number.
  std::vector<uint32_t> choices = {3, 12, 13, 14, 15, 6};
  if (cpu == stack::Cpu::kX86) choices = {3, 1, 2, 7, 6, 5};
  const uint32_t mode = encoding >> 24 & 0xf;
  const int64_t amount = encoding >> 16 & 0xff;

  cfi::Row row = row_with_cfa(facts.sp, amount * word);
  row.return_address = saved_at(-word);
  if (mode == kFramePointer) {
    row.cfa = {facts.fp, 2 * word};
    row.registers[facts.fp] = saved_at(-2 * word);
    for (int i = 0; i < 5; ++i) {
      const uint32_t choice = (encoding >> (3 * i) & 7) - 1;
      if (choice < choices.size())
        row.registers[choices[choice]] = saved_at((i - amount - 2) * word);
    }
    return row;
  }
  if (mode == kLargeFrame) {  // its size is the operand of the function's `sub` instruction
    ByteReader reader(code);
    reader.skip(amount);
    row.cfa.offset = reader.u32() + (encoding >> 13 & 7) * word;
    if (!reader.ok()) return std::nullopt;
  } else if (mode != kSmallFrame) {
    return std::nullopt;
  }
  // The order of the pushes is one number, whose digits each choose among the registers left.
  const int count = std::min(encoding >> 10 & 7, 6U);
  uint32_t permutation = encoding & 0x3ff;
  for (int i = 0; i < count; ++i) {
    uint32_t place_value = 1;
    for (int later = i + 1; later < count; ++later) place_value *= 6 - later;
    const uint32_t choice = permutation / place_value;
    permutation %= place_value;
    if (choice >= choices.size()) return std::nullopt;
    row.registers[choices[choice]] = saved_at((i - count - 1) * word);
    choices.erase(choices.begin() + choice);
  }
  return row;
}

std::optional<cfi::Row> apple_arm64_row(uint32_t encoding) {
  enum Mode { kFrameless = 2, kFramePointer = 4 };
  const stack::CpuFacts& facts = stack::facts_of(stack::Cpu::kArm64);
  const uint32_t mode = encoding >> 24 & 0xf;
  if (mode != kFrameless && mode != kFramePointer) return std::nullopt;
  cfi::Row row = row_with_cfa(facts.sp, 16 * (encoding >> 12 & 0xfff));
  int64_t slot = 0;
  if (mode == kFramePointer) {
    row.cfa = {facts.fp, 16};
    row.return_address = saved_at(slot -= 8);
    row.registers[facts.fp] = saved_at(slot -= 8);
  }
  for (uint32_t number = 19; number <= 28; ++number) {  // a bit for each pair
    if ((encoding >> (number - 19) / 2 & 1) != 0) row.registers[number] = saved_at(slot -= 8);
  }
  return row;
}

}  // namespace

void read_compact_unwind(const Object& object, Records& records, Workspace& workspace) {
  const stack::Cpu cpu = object.identity.cpu;
  const bool is_arm64 = cpu == stack::Cpu::kArm64;
  if (!is_arm64 && cpu != stack::Cpu::kX86 && cpu != stack::Cpu::kAmd64) return;
  const stack::CpuFacts& facts = stack::facts_of(cpu);
  const auto entries = read_compact_entries(object.contents("unwind_info"), workspace);
  for (size_t i = 0; i + 1 < entries.size(); ++i) {
    const uint64_t start = object.base + entries[i].offset;
    const Span code = object.code_span({start, object.base + entries[i + 1].offset});
    const uint32_t encoding = entries[i].encoding;
    // An encoding that points to DWARF gives no row: `__eh_frame` is read by itself.
    const auto row =
        is_arm64 ? apple_arm64_row(encoding) : intel_row(encoding, object.from(start), cpu);
    if (row && !code.empty()) records.begin(code, *row, {is_arm64 ? facts.link : facts.pc});
  }
  records.end_table();
}

}  // namespace fwk::debuginfo::unwind

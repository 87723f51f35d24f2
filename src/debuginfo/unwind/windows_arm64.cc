// Windows on arm64 has one code for each instruction of a prologue or epilogue. The common shapes
// of function have no codes, only a few packed numbers from which they follow.

#include <map>

#include "debuginfo/unwind/tables.h"

namespace fwk::debuginfo::unwind {
namespace {

constexpr uint32_t kX29 = 29;
constexpr uint32_t kX30 = 30;
constexpr uint32_t kArm64Sp = 31;
constexpr uint32_t kUntracked = 64;
constexpr size_t kMaxArm64Steps = 128;

/// What one instruction does, in the order of these members.
struct Arm64Step {
  int64_t allocated = 0;
  uint32_t first = kUntracked;
  uint32_t second = kUntracked;
  /// From sp: where those two are stored, or where x29 comes to point.
  int64_t offset = 0;
  bool sets_frame_pointer = false;
  bool saves_next_pair = false;
};

/// Steps in the order of a prologue.
struct Arm64Steps {
  std::vector<Arm64Step> steps;
  /// How many of the first are done by another part of the function.
  size_t inherited = 0;
};

struct Arm64Function {
  uint64_t size = 0;
  Arm64Steps prologue;
  /// By their offsets. An epilogue undoes its steps from the last, and then returns.
  std::map<uint64_t, Arm64Steps> epilogues;

  void add_final_epilogue(Arm64Steps epilogue) {
    const uint64_t length = 4 * (epilogue.steps.size() - epilogue.inherited + 1);
    if (length <= size) epilogues[size - length] = std::move(epilogue);
  }
};

Arm64Step read_two_byte_code(uint32_t code) {
  const uint32_t number = 19 + (code >> 6 & 0xf);
  const int64_t offset = 8 * (code & 0x3f);
  const int64_t short_push = 8 * (code & 0x1f) + 8;
  switch (code >> 8) {
    case 0xc0 ... 0xc7: return {16 * (code & 0x7ff)};
    case 0xc8 ... 0xcb: return {0, number, number + 1, offset};
    case 0xcc ... 0xcf: return {offset + 8, number, number + 1};
    case 0xd0 ... 0xd3: return {0, number, kUntracked, offset};
    case 0xd4 ... 0xd5: return {short_push, 19 + (code >> 5 & 0xf)};
    case 0xd6 ... 0xd7: return {0, 19 + 2 * (code >> 6 & 7), kX30, offset};
    // The rest store floating-point registers.
    case 0xda ... 0xdb: return {offset + 8};
    case 0xde: return {short_push};
    default: return {};
  }
}

Arm64Step read_any_register_code(ByteReader& reader) {
  const uint8_t what = reader.u8();
  const uint8_t where = reader.u8();
  const bool is_pair = (what & 0x40) != 0;
  const uint32_t number = where >> 6 == 0 ? what & 0x1f : kUntracked;
  const uint32_t second = is_pair ? number + 1 : kUntracked;
  if ((what & 0x20) != 0) return {16 * (where & 0x3f) + 16, number, second};
  return {0, number, second, (is_pair ? 16 : 8) * (where & 0x3f)};
}

std::optional<Arm64Steps> read_arm64_codes(Bytes codes, size_t start) {
  std::vector<Arm64Step> steps;
  std::optional<size_t> own_count;
  ByteReader reader(codes);
  reader.skip(start);
  for (uint32_t code = 0; !reader.at_end() && (code = reader.u8()) != 0xe4;) {
    switch (code) {
      case 0x00 ... 0x1f: steps.push_back({16 * code}); break;
      case 0x20 ... 0x3f: steps.push_back({8 * (code & 0x1f), 19, 20}); break;
      case 0x40 ... 0x7f: steps.push_back({0, kX29, kX30, 8 * (code & 0x3f)}); break;
      case 0x80 ... 0xbf: steps.push_back({8 * (code & 0x3f) + 8, kX29, kX30}); break;
      case 0xc0 ... 0xde: steps.push_back(read_two_byte_code(code << 8 | reader.u8())); break;
      case 0xe0: {
        const int64_t high = reader.u8();
        steps.push_back({16 * (high << 16 | byte_swapped(reader.u16()))});
        break;
      }
      case 0xe1: steps.push_back({.sets_frame_pointer = true}); break;
      case 0xe2: steps.push_back({.offset = 8 * reader.u8(), .sets_frame_pointer = true}); break;
      case 0xe3:
      case 0xfc: steps.emplace_back(); break;  // nop, and signing the return address
      case 0xe5: own_count = own_count.value_or(steps.size()); break;
      case 0xe6: steps.push_back({.saves_next_pair = true}); break;
      case 0xe7: steps.push_back(read_any_register_code(reader)); break;
      case 0xec: break;
      default: reader.fail();  // the kernel's own frames, and frames sized by the vector length
    }
    if (steps.size() > kMaxArm64Steps) reader.fail();
  }
  if (!reader.ok()) return std::nullopt;
  std::ranges::reverse(steps);
  for (size_t i = 1; i < steps.size(); ++i) {
    if (!steps[i].saves_next_pair) continue;
    const uint32_t number = steps[i - 1].first < 27 ? steps[i - 1].first + 2 : kUntracked;
    steps[i] = {0, number, number + 1, steps[i - 1].offset + 16};
  }
  const size_t inherited = steps.size() - own_count.value_or(steps.size());
  return Arm64Steps{std::move(steps), inherited};
}

std::optional<Arm64Function> read_arm64_record(Bytes record, uint64_t size, Workspace& workspace) {
  ByteReader reader(record);
  const uint32_t header = reader.u32();
  const bool has_only_final_epilogue = (header >> 21 & 1) != 0;
  uint32_t epilogues = header >> 22 & 0x1f;
  uint32_t code_words = header >> 27;
  if (epilogues == 0 && code_words == 0) {
    epilogues = reader.u16();
    code_words = reader.u16() & 0xff;
  }
  ByteReader scopes = reader.section(has_only_final_epilogue ? 0 : 4 * epilogues);
  const Bytes codes = reader.bytes(4 * code_words);
  std::optional<Arm64Steps> prologue = read_arm64_codes(codes, 0);
  if (!reader.ok() || !prologue) return std::nullopt;
  Arm64Function function{size, *std::move(prologue)};
  if (has_only_final_epilogue) {
    if (auto steps = read_arm64_codes(codes, epilogues)) function.add_final_epilogue(*steps);
  }
  while (!scopes.at_end() && workspace.spend(8 * codes.size() + sizeof(Arm64Steps))) {
    const uint32_t scope = scopes.u32();
    if (auto steps = read_arm64_codes(codes, scope >> 22)) {
      function.epilogues[4 * (scope & 0x3ffff)] = *std::move(steps);
    }
  }
  return function;
}

Arm64Function expand_packed(uint32_t packed, uint64_t size) {
  enum Linkage { kLeaf, kSavesLr, kChainsAndSigns, kChains };
  const uint32_t float_field = packed >> 13 & 7;
  const uint32_t floats = float_field == 0 ? 0 : float_field + 1;
  const bool homes_parameters = (packed >> 20 & 1) != 0;
  const uint32_t linkage = packed >> 21 & 3;
  std::vector<uint32_t> integers;
  while (integers.size() < (packed >> 16 & 0xf)) integers.push_back(19 + integers.size());
  if (linkage == kSavesLr) integers.push_back(kX30);
  const auto saved =
      static_cast<int64_t>(8 * (integers.size() + floats + (homes_parameters ? 8 : 0)) + 15) & ~15;
  const int64_t locals = 16 * int64_t{packed >> 23} - saved;

  std::vector<Arm64Step> steps;
  // No instruction both allocates and stores x19 with lr.
  if (integers == std::vector{19U, kX30}) steps.emplace_back();
  for (uint32_t i = 0; i < integers.size(); i += 2) {
    steps.push_back(
        {0, integers[i], i + 1 < integers.size() ? integers[i + 1] : kUntracked, 8 * i});
  }
  steps.resize(steps.size() + (floats + 1) / 2);
  std::vector<Arm64Step> undone = steps;
  if (homes_parameters) steps.resize(steps.size() + 4);
  if (!steps.empty() && undone.empty()) undone.emplace_back();
  if (!steps.empty()) steps.front().allocated = undone.front().allocated = saved;
  for (std::vector<Arm64Step>* list : {&steps, &undone}) {
    if (linkage == kChainsAndSigns) list->emplace(list->begin());
    const bool pushes_frame = linkage >= kChainsAndSigns && locals <= 512;
    for (int64_t left = pushes_frame ? 0 : locals; left > 0; left -= 4080) {
      list->push_back({std::min<int64_t>(left, 4080)});
    }
    if (linkage >= kChainsAndSigns) list->push_back({pushes_frame ? locals : 0, kX29, kX30});
  }
  if (linkage >= kChainsAndSigns) steps.push_back({.sets_frame_pointer = true});

  const bool is_fragment = (packed & 3) == 2;
  Arm64Function function{size, {steps, is_fragment ? steps.size() : 0}};
  if (!is_fragment) function.add_final_epilogue({undone});
  return function;
}

cfi::Row row_after(const Arm64Steps& list, size_t count) {
  cfi::Row row = row_with_cfa(kArm64Sp, 0);
  int64_t depth = 0;
  for (const Arm64Step& step : std::span(list.steps).first(count)) {
    depth += step.allocated;
    if (step.first <= kX30) row.registers[step.first] = saved_at(step.offset - depth);
    if (step.second <= kX30) row.registers[step.second] = saved_at(step.offset + 8 - depth);
    if (step.sets_frame_pointer) row.cfa = {kX29, depth - step.offset};
    if (row.cfa.number == kArm64Sp) row.cfa.offset = depth;
  }
  row.return_address = row.registers[kX30];
  return row;
}

void add_arm64_rows(const Arm64Function& function, Span code, Records& records) {
  const Arm64Steps& prologue = function.prologue;
  records.begin(code, row_after(prologue, prologue.inherited), {kX30});
  uint64_t offset = 0;
  for (size_t done = prologue.inherited + 1; done <= prologue.steps.size(); ++done) {
    records.change(code.start + (offset += 4), row_after(prologue, done));
  }
  const cfi::Row body = row_after(prologue, prologue.steps.size());
  for (const auto& [start, epilogue] : function.epilogues) {
    if (start < offset) continue;
    // An epilogue's first instruction still has the body's rules.
    offset = start;
    for (size_t left = epilogue.steps.size(); left-- > epilogue.inherited;) {
      records.change(code.start + (offset += 4), row_after(epilogue, left));
    }
    records.change(code.start + (offset += 4), body);
  }
}

}  // namespace

void read_windows_arm64(const Object& object, Bytes table, Records& records, Workspace& workspace) {
  std::vector<Span> listed;
  for (ByteReader reader(table); reader.remaining() >= 8;) {
    const uint64_t start = object.base + reader.u32();
    const uint32_t data = reader.u32();
    const Bytes record = object.from(object.base + data);
    const bool is_packed = (data & 3) != 0;
    const uint64_t size = 4 * (is_packed ? data >> 2 & 0x7ff : ByteReader(record).u32() & 0x3ffff);
    const Span code = listed.emplace_back(object.code_span({start, start + size}));
    const auto function =
        is_packed ? expand_packed(data, size) : read_arm64_record(record, size, workspace);
    if (!function || code.empty()) continue;
    if (!workspace.spend(function->prologue.steps.size() * sizeof(Arm64Step))) break;
    add_arm64_rows(*function, code, records);
  }
  add_windows_leaves(object, std::move(listed), row_with_cfa(kArm64Sp, 0), kX30, records);
  records.end_table();
}

}  // namespace fwk::debuginfo::unwind

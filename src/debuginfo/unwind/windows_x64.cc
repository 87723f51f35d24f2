// Windows on x64 lists what each instruction of a prologue does, last first.

#include "debuginfo/unwind/tables.h"

namespace fwk::debuginfo::unwind {
namespace {

/// UWOP_*
enum X64Code : uint8_t {
  kPush = 0,
  kAllocateLarge = 1,
  kAllocateSmall = 2,
  kSetFramePointer = 3,
  kSave = 4,
  kSaveFar = 5,
  kEpilogue = 6,
  kSaveVector = 8,
  kSaveVectorFar = 9,
  kMachineFrame = 10,
};

constexpr uint32_t kRsp = 7;
constexpr uint32_t kRip = 16;
constexpr uint32_t kDwarfNumbers[] = {0, 2, 1, 3, kRsp, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
constexpr int kMaxChain = 32;

struct X64Step {
  /// Of the instruction after it, in the function. 0 for a step of the part that this continues.
  uint32_t done_at;
  uint8_t code;
  uint32_t number;
  int64_t amount;
};

/// The steps of the unwind data at `offset` and of all that it is chained to, last first.
std::optional<std::vector<X64Step>> read_x64_steps(const Object& object, uint32_t offset) {
  constexpr uint8_t kIsChained = 4 << 3;
  std::vector<X64Step> steps;
  for (int link = 0; link < kMaxChain; ++link) {
    ByteReader reader(object.from(object.base + (offset & ~1U)));
    if ((offset & 1) == 0) {  // otherwise it points to another entry of the table
      const uint8_t flags = reader.u8();
      reader.skip(1);
      const uint8_t slots = reader.u8();
      const uint8_t frame = reader.u8();
      ByteReader codes = reader.section(2 * slots);
      while (!codes.at_end()) {
        const uint8_t done_at = codes.u8();
        const uint8_t byte = codes.u8();
        const uint8_t detail = byte >> 4;
        X64Step step{link == 0 ? done_at : 0U, static_cast<uint8_t>(byte & 0xf),
                     kDwarfNumbers[detail], 8 * detail};
        switch (step.code) {
          case kPush:
          case kMachineFrame: break;
          case kAllocateLarge: step.amount = detail == 0 ? 8 * codes.u16() : codes.u32(); break;
          case kAllocateSmall: step.amount += 8; break;
          case kSetFramePointer:
            step.number = kDwarfNumbers[frame & 0xf];
            step.amount = frame & 0xf0;
            break;
          case kSave: step.amount = 8 * codes.u16(); break;
          case kSaveFar: step.amount = codes.u32(); break;
          case kEpilogue: continue;
          case kSaveVector: codes.skip(2); continue;
          case kSaveVectorFar: codes.skip(4); continue;
          default: codes.fail();
        }
        steps.push_back(step);
      }
      if (!codes.ok()) return std::nullopt;
      if ((flags & kIsChained) == 0) return steps;
      reader.skip(2 * (slots % 2));
    }
    reader.skip(8);
    offset = reader.u32();
    if (!reader.ok()) break;
  }
  return std::nullopt;
}

class X64Frame {
 public:
  X64Frame() { row_.return_address = saved_at(-8); }

  const cfi::Row& row() const { return row_; }

  void apply(const X64Step& step) {
    switch (step.code) {
      case kPush: row_.registers[step.number] = saved_at(-(depth_ += 8)); break;
      case kSetFramePointer:
        row_.cfa = {step.number, depth_ - step.amount};
        fixed_depth_ = depth_;
        break;
      case kSave:
      case kSaveFar:
        row_.registers[step.number] = saved_at(step.amount - fixed_depth_.value_or(depth_));
        break;
      case kMachineFrame:  // the processor pushed rsp above rip, and maybe an error code below
        row_.registers[kRsp] = saved_at(16);
        [[fallthrough]];
      default: depth_ += step.amount;
    }
    if (!fixed_depth_) row_.cfa.offset = depth_;
  }

 private:
  cfi::Row row_ = row_with_cfa(kRsp, 8);
  /// How far rsp is below the CFA, now and when the frame pointer was set.
  int64_t depth_ = 8;
  std::optional<int64_t> fixed_depth_;
};

}  // namespace

void read_windows_x64(const Object& object, Bytes table, Records& records, Workspace& workspace) {
  struct TableEntry {
    uint32_t start;
    uint32_t end;
    uint32_t data;
  };
  std::vector<TableEntry> entries;
  std::vector<OwnedSpan> pieces;
  for (ByteReader reader(table); reader.remaining() >= sizeof(TableEntry);) {
    const auto entry = reader.read<TableEntry>();
    pieces.push_back({object.code_span({object.base + entry.start, object.base + entry.end}),
                      static_cast<uint32_t>(entries.size())});
    entries.push_back(entry);
  }
  flatten(pieces);  // LLVM puts a chained part inside the range of its parent
  for (const OwnedSpan& code : pieces) {
    const TableEntry& entry = entries[code.owner];
    const auto steps = read_x64_steps(object, entry.data);
    if (!steps) continue;
    if (!workspace.spend(steps->size() * sizeof(X64Step))) break;
    const bool is_interrupt = !steps->empty() && steps->back().code == kMachineFrame;
    X64Frame frame;
    auto step = steps->rbegin();
    const auto run_to = [&](uint32_t offset) -> const cfi::Row& {
      for (; step != steps->rend() && step->done_at <= offset; ++step) frame.apply(*step);
      return frame.row();
    };
    records.begin(code, run_to(code.start - entry.start), {kRip, is_interrupt});
    while (step != steps->rend()) {
      const uint32_t offset = step->done_at;
      records.change(uint64_t{entry.start} + offset, run_to(offset));
    }
  }
  add_windows_leaves(object, {pieces.begin(), pieces.end()}, X64Frame().row(), kRip, records);
  records.end_table();
}

}  // namespace fwk::debuginfo::unwind

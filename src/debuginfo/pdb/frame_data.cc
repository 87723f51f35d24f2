#include "debuginfo/pdb/frame_data.h"

#include "base/text.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo::pdb {
namespace {

struct FrameDataRecord {
  uint32_t offset;
  uint32_t size;
  uint32_t locals_size;
  uint32_t parameters_size;
  uint32_t max_stack_size;
  uint32_t program;
  uint16_t prologue_size;
  uint16_t saved_size;
  uint32_t flags;
};

struct FpoRecord {
  uint32_t offset;
  uint32_t size;
  uint32_t local_words;
  uint16_t parameter_words;
  uint8_t prologue_size;
  uint8_t saved_words : 3;
  uint8_t has_handler : 1;
  uint8_t uses_ebp : 1;
  uint8_t reserved : 1;
  uint8_t frame_type : 2;
};
static_assert(sizeof(FrameDataRecord) == 32 && sizeof(FpoRecord) == 16);

/// MSVC names saved registers by their CodeView numbers, which stackwalkers take for scratch.
std::string with_named_registers(std::string_view program) {
  constexpr std::pair<std::string_view, std::string_view> kNames[] = {
      {"$20", "$ebx"}, {"$22", "$ebp"}, {"$23", "$esi"}, {"$24", "$edi"}};
  std::string out;
  for (std::string_view token : split(program, ' ')) {
    if (token.empty()) continue;
    for (const auto& [number, name] : kNames) token = token == number ? name : token;
    out.append(out.empty() ? "" : " ").append(token);
  }
  return printable(out);
}

}  // namespace

std::string frame_data_lines(Bytes frame_data, Bytes fpo, Bytes strings,
                             const AddressMap& addresses, Workspace& workspace) {
  std::vector<std::pair<uint64_t, std::string>> lines;
  const auto add = [&](int type, uint64_t start, uint32_t size, const std::string& rest) {
    for (const AddressMap::Move& move : addresses.moves_of({start, start + size})) {
      if (!workspace.spend(rest.size())) return;
      lines.emplace_back(move.target, fmt::format("STACK WIN {} {:x} {:x} {}\n", type, move.target,
                                                  move.size(), rest));
    }
  };
  // The table may begin with an address to relocate.
  ByteReader reader(frame_data.subspan(frame_data.size() % sizeof(FrameDataRecord)));
  while (!reader.at_end() && !workspace.is_overspent()) {
    const auto r = reader.read<FrameDataRecord>();
    const std::string program = with_named_registers(text_at(strings, r.program));
    if (program.empty()) continue;
    add(4, r.offset, r.size,
        fmt::format("{:x} 0 {:x} {:x} {:x} {:x} 1 {}", r.prologue_size, r.parameters_size,
                    r.saved_size, r.locals_size, r.max_stack_size, program));
  }
  for (reader = ByteReader(fpo); !reader.at_end() && !workspace.is_overspent();) {
    constexpr int kKeepsFramePointer = 3;
    const auto r = reader.read<FpoRecord>();
    const std::string sizes =
        fmt::format("{:x} 0 {:x} {:x} {:x} 0", r.prologue_size, 4 * r.parameter_words,
                    4 * r.saved_words, 4 * r.local_words);
    if (r.frame_type == 0) {
      add(0, r.offset, r.size, sizes + (r.uses_ebp != 0 ? " 0 1" : " 0 0"));
    } else if (r.frame_type == kKeepsFramePointer) {
      add(4, r.offset, r.size,
          sizes + " 1 $T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + =");
    }
  }
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  std::string text;
  for (const auto& [offset, line] : lines) text += line;
  return text;
}

}  // namespace fwk::debuginfo::pdb

#include "debuginfo/pdb/module_lines.h"

#include "debuginfo/model/object.h"

namespace fwk::debuginfo::pdb {
namespace {

/// BA_OP_*, as far as they bear on an address, a file or a line.
enum Annotation : uint32_t {
  kSetOffset = 1,
  kChangePiece = 2,
  kChangeOffset = 3,
  kChangeLength = 4,
  kChangeFile = 5,
  kChangeLine = 6,
  kChangeOffsetAndLine = 11,
  kChangeLengthAndOffset = 12,
};

uint32_t read_compressed(ByteReader& reader) {
  uint32_t value = reader.u8();
  if (value < 0x80) return value;
  const int more = value < 0xc0 ? 1 : 3;
  value &= 0x3f;
  for (int i = 0; i < more; ++i) value = value << 8 | reader.u8();
  return value;
}

uint32_t with_sign(uint32_t value) {
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

/// Makes each line end where the next begins, at the latest.
void end_each_at_next(std::vector<SourceSpan>& lines) {
  std::ranges::stable_sort(lines, {}, &Span::start);
  for (size_t i = 1; i < lines.size(); ++i) {
    lines[i - 1].end = std::min(lines[i - 1].end, lines[i].start);
  }
  std::erase_if(lines, [](const Span& line) { return line.empty(); });
}

}  // namespace

ModuleLines::ModuleLines(const ModuleRecords& module, Bytes strings, const AddressMap& addresses,
                         Workspace& workspace)
    : strings_(strings),
      workspace_(workspace),
      checksums_(module.subsection(Subsection::kChecksums)) {
  std::set<uint64_t> seen;
  for (const auto& [kind, contents] : module.subsections) {
    if (kind == Subsection::kInlineeLines) read_beginnings(ByteReader(contents));
    // Functions that the linker folded each have lines for the same code. The first one's are kept.
    const uint64_t place = ByteReader(contents).u64() & 0xffff'ffff'ffff;
    if (kind == Subsection::kLines && seen.insert(place).second)
      read_lines(ByteReader(contents), addresses);
  }
  end_each_at_next(lines_);
}

TextId ModuleLines::file(uint32_t checksum_offset) {
  const auto [slot, is_new] = files_.try_emplace(checksum_offset);
  if (is_new) {
    ByteReader reader(checksums_);
    reader.seek(checksum_offset);
    const uint32_t name = reader.u32();
    slot->second = workspace_.intern(reader.ok() ? text_at(strings_, name) : "");
  }
  return slot->second;
}

void ModuleLines::read_lines(ByteReader reader, const AddressMap& addresses) {
  // Lines with these numbers tell a debugger how to step, and have no source.
  constexpr uint32_t kHidden[] = {0xfeefee, 0xf00f00};
  const uint32_t offset = reader.u32();
  const std::optional<uint64_t> start = addresses.code_offset(reader.u16(), offset);
  reader.skip(2);
  if (!start) return;
  const uint64_t end = *start + reader.u32();
  while (!reader.at_end()) {
    const TextId source = file(reader.u32());
    const uint32_t count = reader.u32();
    ByteReader block = reader.section(reader.u32() - uint64_t{12});
    for (uint32_t i = 0; i < count && block.remaining() >= 8; ++i) {
      const Span span{*start + block.u32(), end};
      const uint32_t line = block.u32() & 0xffffff;
      lines_.push_back({span, {source, line == kHidden[0] || line == kHidden[1] ? 0 : line}});
    }
  }
}

void ModuleLines::read_beginnings(ByteReader reader) {
  const bool lists_more_files = reader.u32() != 0;
  while (!reader.at_end()) {
    const uint32_t id = reader.u32();
    beginnings_[id] = {reader.u32(), reader.u32()};
    if (lists_more_files) reader.skip(uint64_t{4} * reader.u32());
  }
}

std::vector<SourceSpan> ModuleLines::inlined_lines(uint32_t function_id, ByteReader annotations,
                                                   const std::vector<Span>& pieces, size_t piece) {
  const auto known = beginnings_.find(function_id);
  Beginning place = known != beginnings_.end() ? known->second : Beginning{UINT32_MAX, 0};
  std::vector<SourceSpan> lines;
  uint64_t offset = 0;
  const auto begin_line = [&](uint32_t distance) {
    offset += distance;
    const Span code = piece < pieces.size() ? pieces[piece] : Span();
    lines.push_back({{code.start + offset, code.end}, {file(place.file), place.line}});
  };
  const auto end_line = [&](uint32_t length) {
    if (!lines.empty()) lines.back().end = std::min(lines.back().end, lines.back().start + length);
  };
  while (const uint32_t annotation = read_compressed(annotations)) {
    const uint32_t operand = read_compressed(annotations);
    switch (annotation) {
      case kSetOffset: offset = operand; break;
      case kChangePiece:
        piece = operand;
        offset = 0;
        break;
      case kChangeOffset: begin_line(operand); break;
      case kChangeLength:
        end_line(operand);
        offset += operand;
        break;
      case kChangeFile: place.file = operand; break;
      case kChangeLine: place.line += with_sign(operand); break;
      case kChangeOffsetAndLine:
        place.line += with_sign(operand >> 4);
        begin_line(operand & 0xf);
        break;
      case kChangeLengthAndOffset:
        begin_line(read_compressed(annotations));
        end_line(operand);
        break;
      default: break;
    }
  }
  end_each_at_next(lines);
  return lines;
}

}  // namespace fwk::debuginfo::pdb

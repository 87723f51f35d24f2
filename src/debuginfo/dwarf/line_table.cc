#include "debuginfo/dwarf/line_table.h"

#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/names/source_path.h"

namespace fwk::debuginfo::dwarf {
namespace {

/// DW_LNS_*, as far as they bear on an address, a file or a line.
enum LineInstruction : uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvancePc = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kConstAddPc = 8,
  kFixedAdvancePc = 9,
};

// DW_LNE_*
constexpr uint8_t kEndSequence = 1;
constexpr uint8_t kSetAddress = 2;

// DW_LNCT_*
constexpr uint64_t kPathColumn = 1;
constexpr uint64_t kFolderColumn = 2;

struct LineRow {
  uint64_t address = 0;
  uint64_t file = 1;
  uint32_t line = 1;
};

}  // namespace

LineTable::LineTable(const Unit& unit) : unit_(unit) {
  const Value offset = unit.root()[Attribute::kLineTable];
  if (!offset) return;
  ByteReader section(unit.sections().line, unit.file().object().layout.order);
  section.seek(offset.number);
  const Coding coding = read_header(section);
  if (section.ok() && unit.file().workspace().spend(section.remaining() * 8)) run(section, coding);
  ok_ = section.ok();
  sort_lines();
}

/// Leaves `table` holding the instructions alone.
LineTable::Coding LineTable::read_header(ByteReader& table) {
  Coding coding{.encoding = unit_.encoding()};
  Encoding& encoding = coding.encoding;
  table = table.section(read_initial_length(table, encoding));
  encoding.version = table.u16();
  if (encoding.version >= 5) table.skip(2);
  const Bytes header_bytes = table.bytes(table.word(encoding.offset_size));
  if (!unit_.file().workspace().spend(header_bytes.size() * 8)) table.fail();
  if (!table.ok()) return coding;
  ByteReader header(header_bytes, table.order());
  coding.instruction_size = header.u8();
  header.skip(encoding.version >= 4 ? 2 : 1);
  coding.line_base = header.read<int8_t>();
  coding.line_range = header.u8();
  coding.first_special = header.u8();
  coding.operand_counts = header.bytes(coding.first_special - uint64_t{1});
  if (encoding.version >= 5) {
    folders_ = read_paths(header, header_bytes, encoding);
    files_ = read_paths(header, header_bytes, encoding);
  } else {
    read_old_files(header);
  }
  if (!header.ok() || encoding.version < 2 || encoding.version > 5 || coding.line_range == 0) {
    table.fail();
  }
  return coding;
}

void LineTable::read_old_files(ByteReader& header) {
  folders_.push_back({unit_.text(unit_.root()[Attribute::kCompilationFolder])});
  for (std::string_view name; !(name = header.c_string()).empty();) folders_.push_back({name});
  files_.emplace_back();  // they count from one
  for (std::string_view name; !(name = header.c_string()).empty();) {
    files_.push_back({name, header.uleb128()});
    header.uleb128();  // its time
    header.uleb128();  // its size
  }
}

std::vector<LineTable::SourceFile> LineTable::read_paths(ByteReader& header, Bytes header_bytes,
                                                         Encoding encoding) const {
  std::vector<std::pair<uint64_t, Form>> columns(header.u8());
  for (auto& [content, form] : columns) {
    content = header.uleb128();
    form = Form::from_code(header.uleb128(), encoding);
  }
  const uint64_t count = header.uleb128();
  if (count > header.remaining()) header.fail();
  std::vector<SourceFile> paths(header.ok() ? count : 0);
  for (SourceFile& path : paths) {
    for (const auto& [content, form] : columns) {
      const Value value = read_value(header, form, encoding);
      if (content == kFolderColumn) path.folder = value.number;
      if (content != kPathColumn) continue;
      const bool is_in_place = value.meaning == Meaning::kTextInPlace;
      path.name = is_in_place ? text_at(header_bytes, value.number) : unit_.text(value);
    }
  }
  return paths;
}

TextId LineTable::file(uint64_t number) {
  Workspace& workspace = unit_.file().workspace();
  if (number >= files_.size() || files_[number].name.empty()) return workspace.intern({});
  SourceFile& source = files_[number];
  if (!source.path) {
    const auto folder = [&](uint64_t i) { return i < folders_.size() ? folders_[i].name : ""; };
    source.path = workspace.intern(join_source_path(
        {folder(0), source.folder == 0 ? "" : folder(source.folder), source.name}));
  }
  return *source.path;
}

void LineTable::run(ByteReader& program, const Coding& coding) {
  std::vector<LineRow> sequence;
  LineRow row;
  // Of several rows at one address the last counts, as it does for llvm-symbolizer.
  const auto add_row = [&] {
    if (!sequence.empty() && sequence.back().address == row.address) sequence.pop_back();
    sequence.push_back(row);
  };
  const auto end_sequence = [&] {
    add_row();
    const Object& object = unit_.file().object();
    const Span code = object.code_span({sequence.front().address, row.address});
    for (size_t i = 0; i + 1 < sequence.size() && !code.empty(); ++i) {
      const Span span =
          code.within({sequence[i].address - object.base, sequence[i + 1].address - object.base});
      if (!span.empty()) lines_.push_back({span, {file(sequence[i].file), sequence[i].line}});
    }
    sequence.clear();
    row = {};
  };
  // Division is slow, and most instructions need one.
  std::array<std::pair<uint16_t, int16_t>, 256> steps{};
  for (unsigned code = coding.first_special; code < steps.size(); ++code) {
    const unsigned special = code - coding.first_special;
    steps[code] = {special / coding.line_range * coding.instruction_size,
                   coding.line_base + static_cast<int>(special % coding.line_range)};
  }

  while (!program.at_end()) {
    const uint8_t code = program.u8();
    if (code >= coding.first_special) {
      row.address += steps[code].first;
      row.line += steps[code].second;
      add_row();
      continue;
    }
    switch (code) {
      case kExtended: {
        ByteReader operands = program.section(program.uleb128());
        const uint8_t extended = operands.u8();
        if (extended == kEndSequence) end_sequence();
        if (extended == kSetAddress) row.address = operands.word(operands.remaining());
        break;
      }
      case kCopy: add_row(); break;
      case kAdvancePc: row.address += program.uleb128() * coding.instruction_size; break;
      case kAdvanceLine: row.line += static_cast<uint32_t>(program.sleb128()); break;
      case kSetFile: row.file = program.uleb128(); break;
      case kConstAddPc: row.address += steps.back().first; break;
      case kFixedAdvancePc: row.address += program.u16(); break;
      default:
        for (unsigned i = 0; i < coding.operand_counts[code - 1]; ++i) program.uleb128();
    }
  }
}

void LineTable::sort_lines() {
  if (!std::ranges::is_sorted(lines_, {}, &Span::start)) {
    std::ranges::stable_sort(lines_, {}, &Span::start);
  }
  // Sequences overlap where the linker folded functions.
  size_t kept = 0;
  for (SourceSpan line : lines_) {
    if (kept > 0) line.start = std::max(line.start, lines_[kept - 1].end);
    if (!line.empty()) lines_[kept++] = line;
  }
  lines_.resize(kept);
}

}  // namespace fwk::debuginfo::dwarf

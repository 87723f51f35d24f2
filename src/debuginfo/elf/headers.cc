#include "debuginfo/elf/headers.h"

#include <elf.h>

#include <map>

#include "base/text.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo::elf {
namespace {

constexpr uint32_t kZstdCompression = 2;

struct Segment {
  uint32_t type = 0;
  uint32_t flags = 0;
  uint64_t address = 0;
  uint64_t size = 0;
  Bytes stored;
  bool is_cut_short = false;
};

struct SectionHeader {
  uint32_t name = 0;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t link = 0;
};

Segment read_segment(ByteReader reader, Bytes file, unsigned word) {
  Segment segment{.type = reader.u32()};
  if (word == 8) segment.flags = reader.u32();
  const uint64_t offset = reader.word(word);
  segment.address = reader.word(word);
  reader.skip(word);
  const std::optional<Bytes> stored = slice(file, offset, reader.word(word));
  segment.stored = stored.value_or(Bytes());
  segment.is_cut_short = !stored;
  segment.size = reader.word(word);
  if (word == 4) segment.flags = reader.u32();
  return segment;
}

SectionHeader read_section_header(ByteReader reader, unsigned word) {
  return {reader.u32(),      reader.u32(),      reader.word(word), reader.word(word),
          reader.word(word), reader.word(word), reader.u32()};
}

Bytes build_id_in(Bytes notes, std::endian order) {
  for (ByteReader reader(notes, order); !reader.at_end();) {
    const uint32_t name_size = reader.u32();
    const uint32_t size = reader.u32();
    const uint32_t type = reader.u32();
    const Bytes name = reader.bytes(name_size);
    reader.skip(-name_size % 4);
    const Bytes description = reader.bytes(size);
    if (type == NT_GNU_BUILD_ID && text_at(name, 0) == "GNU") return description;
    reader.skip(-size % 4);
  }
  return {};
}

Status read_compression_header(Section& section, cfi::Layout layout) {
  ByteReader reader(section.stored, layout.order);
  const uint32_t type = reader.u32();
  reader.skip(layout.address_size - 4);
  section.size = reader.word(layout.address_size);
  reader.skip(layout.address_size);
  section.stored = reader.bytes(reader.remaining());
  if (!reader.ok() || (type != ELFCOMPRESS_ZLIB && type != kZstdCompression)) {
    return invalid("section .{} is compressed in an unknown way", printable(section.name));
  }
  section.compression = type == ELFCOMPRESS_ZLIB ? Compression::kZlib : Compression::kZstd;
  return {};
}

Status add_sections(const std::vector<SectionHeader>& table, uint32_t names_index, Bytes file,
                    Headers& headers) {
  const auto stored = [&](uint32_t index) -> std::optional<Bytes> {
    if (index >= table.size()) return Bytes();
    const SectionHeader& header = table[index];
    if (header.type == SHT_NOBITS || header.type == SHT_NULL) return Bytes();
    return slice(file, header.offset, header.size);
  };
  const Bytes names = stored(names_index).value_or(Bytes());
  for (uint32_t i = 0; i < table.size(); ++i) {
    const SectionHeader& header = table[i];
    Section section{.name = text_at(names, header.name),
                    .address = (header.flags & SHF_ALLOC) != 0 ? header.address : 0,
                    .size = header.size,
                    .is_code = (header.flags & SHF_EXECINSTR) != 0};
    take_prefix(section.name, ".");
    if (!stored(i)) {
      return invalid("the file is cut short: it lacks section .{}", printable(section.name));
    }
    section.stored = *stored(i);
    if ((header.flags & SHF_COMPRESSED) != 0 && !section.stored.empty()) {
      FWK_CHECK(read_compression_header(section, headers.layout));
    }
    read_gnu_compression_header(section);
    if (header.type == SHT_NOTE && headers.build_id.empty()) {
      headers.build_id = build_id_in(section.stored, headers.layout.order);
    }
    // A file has at most one of each.
    if ((header.type == SHT_SYMTAB || header.type == SHT_DYNSYM) &&
        headers.symbol_sections.size() < 2) {
      headers.symbol_sections.push_back({section.stored, stored(header.link).value_or(Bytes())});
    }
    headers.sections.push_back(section);
  }
  return {};
}

/// The file as the loader maps it.
class LoadedImage final : public cfi::Memory {
 public:
  explicit LoadedImage(const std::vector<Segment>& segments) : segments_(segments) {}

  Bytes from(uint64_t address) const override {
    for (const Segment& segment : segments_) {
      const Bytes rest = cfi::Range(segment.address, segment.stored).from(address);
      if (segment.type == PT_LOAD && !rest.empty()) return rest;
    }
    return {};
  }

  Segment first(uint32_t type) const {
    const auto found = std::ranges::find(segments_, type, &Segment::type);
    return found == segments_.end() ? Segment() : *found;
  }

 private:
  const std::vector<Segment>& segments_;
};

using DynamicTable = std::map<uint64_t, uint64_t>;

DynamicTable read_dynamic_table(Bytes bytes, cfi::Layout layout) {
  DynamicTable table;
  ByteReader reader(bytes, layout.order);
  while (const uint64_t tag = reader.word(layout.address_size)) {
    table[tag] = reader.word(layout.address_size);
  }
  return table;
}

/// For a file whose section table was stripped, or that was copied out of memory.
Status add_segments_as_sections(const std::vector<Segment>& segments, DynamicTable& dynamic,
                                Headers& headers) {
  const LoadedImage image(segments);
  for (const Segment& segment : segments) {
    if (segment.type == PT_LOAD) {
      if (segment.is_cut_short) return invalid("the file is cut short: it lacks a segment");
      headers.sections.push_back({"segment", segment.address, segment.size, segment.stored,
                                  Compression::kNone, (segment.flags & PF_X) != 0});
    } else if (segment.type == PT_NOTE && headers.build_id.empty()) {
      headers.build_id = build_id_in(segment.stored, headers.layout.order);
    }
  }
  const Segment index = image.first(PT_ARM_EXIDX);
  if (headers.machine == EM_ARM) {
    headers.sections.push_back({"ARM.exidx", index.address, index.size, index.stored});
  }
  const Segment search_table = image.first(PT_GNU_EH_FRAME);
  if (const auto address = cfi::find_eh_frame(image, search_table.address, headers.layout)) {
    const Bytes rest = image.from(*address);
    headers.sections.push_back({"eh_frame", *address, rest.size(), rest});
  }
  if (!dynamic.contains(DT_SYMTAB)) return {};
  // Nothing states the size of the symbol table, but one of these follows it.
  Bytes entries = image.from(dynamic[DT_SYMTAB]);
  for (const uint64_t tag : {DT_STRTAB, DT_VERSYM, DT_HASH, DT_GNU_HASH}) {
    entries = entries.first(std::min<uint64_t>(entries.size(), dynamic[tag] - dynamic[DT_SYMTAB]));
  }
  headers.symbol_sections.push_back({entries, image.from(dynamic[DT_STRTAB])});
  return {};
}

}  // namespace

Result<Headers> read_headers(Bytes file) {
  if (file.size() < EI_NIDENT) return invalid("the file is cut short: it lacks its ELF header");
  Headers headers;
  headers.layout = {static_cast<uint8_t>(file[EI_CLASS] == ELFCLASS64 ? 8 : 4),
                    file[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little};
  const unsigned word = headers.layout.address_size;
  ByteReader reader(file, headers.layout.order);
  reader.skip(EI_NIDENT);
  const uint16_t type = reader.u16();
  headers.is_relocatable = type == ET_REL;
  headers.machine = reader.u16();
  reader.skip(4 + word);
  const uint64_t segments_offset = reader.word(word);
  const uint64_t sections_offset = reader.word(word);
  reader.skip(6);
  const uint16_t segment_size = reader.u16();
  const uint16_t segment_count = reader.u16();
  const uint16_t section_size = reader.u16();
  uint64_t section_count = reader.u16();
  uint32_t names_index = reader.u16();
  if (!reader.ok()) return invalid("the file is cut short: it lacks its ELF header");
  if (type == ET_CORE) return invalid("this is a core file, which holds no symbols");

  std::vector<Segment> segments;
  if (segment_count > 0) reader.seek(segments_offset);
  while (segments.size() < segment_count && reader.ok()) {
    segments.push_back(read_segment(reader.section(segment_size), file, word));
  }
  std::vector<SectionHeader> table;
  if (sections_offset != 0) {
    if (section_size < sizeof(Elf32_Shdr)) return invalid("its ELF header is damaged");
    reader.seek(sections_offset);
    // Numbers that do not fit the file's header are in the first section's.
    table.push_back(read_section_header(reader.section(section_size), word));
    if (section_count == 0) section_count = table.front().size;
    if (names_index == SHN_XINDEX) names_index = table.front().link;
    while (table.size() < section_count && reader.ok()) {
      table.push_back(read_section_header(reader.section(section_size), word));
    }
  }
  if (!reader.ok()) return invalid("the file is cut short: it lacks its table of sections");

  const LoadedImage image(segments);
  headers.base = image.first(PT_LOAD).address;
  FWK_CHECK(add_sections(table, names_index, file, headers));
  // A debug file keeps the segment table, but not what it points to.
  const auto section = std::ranges::find(headers.sections, "dynamic", &Section::name);
  const bool has_section = section != headers.sections.end();
  DynamicTable dynamic = read_dynamic_table(
      has_section ? section->stored : image.first(PT_DYNAMIC).stored, headers.layout);
  if (dynamic.contains(DT_SONAME)) {
    headers.soname = text_at(image.from(dynamic[DT_STRTAB]), dynamic[DT_SONAME]);
  }
  if (table.size() <= 1) FWK_CHECK(add_segments_as_sections(segments, dynamic, headers));
  return headers;
}

}  // namespace fwk::debuginfo::elf

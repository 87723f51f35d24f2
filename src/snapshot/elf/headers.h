#pragma once

// As much of ELF as core files and loaded modules need, in both widths and byte orders.

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace fwk::snapshot::elf {

struct Header {
  unsigned word_size = 0;
  std::endian order = std::endian::little;
  uint16_t type = 0;
  uint16_t machine = 0;
  uint64_t segments_offset = 0;
  uint64_t sections_offset = 0;
  uint32_t segment_count = 0;
  uint16_t section_count = 0;
  uint16_t section_names_index = 0;
};

struct Segment {
  uint32_t type = 0;
  uint32_t flags = 0;
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t file_size = 0;
  uint64_t memory_size = 0;
  uint64_t alignment = 0;
};

struct Note {
  std::string_view owner;
  uint32_t type = 0;
  Bytes content;
};

bool has_signature(Bytes file);
std::optional<Header> read_header(Bytes file);

/// None if the table is not all there.
std::optional<std::vector<Segment>> read_segments(Bytes file, const Header& header);

/// The next note in a PT_NOTE segment; none at its end or at damage, which fails the reader.
std::optional<Note> next_note(ByteReader& notes, const Segment& segment);

/// The bytes of the section with that name; empty if there is none.
Bytes named_section(Bytes file, std::string_view name);

/// The GNU build id in a file's section for it, which Go's linker leaves out of every note segment.
Bytes build_id_in_section(Bytes file);

}  // namespace fwk::snapshot::elf

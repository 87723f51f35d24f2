#include "cfi/table.h"

#include "cfi/pointer.h"

namespace fwk::cfi {
namespace {

/// A CIE or an FDE, read as far as the field that tells which.
struct Entry {
  uint64_t address = 0;
  Bytes record;
  ByteReader reader;
  /// Absent in a CIE.
  std::optional<uint64_t> cie_address;
};

std::optional<Entry> read_entry(const Memory& memory, uint64_t address, Layout layout,
                                Flavor flavor) {
  const Bytes bytes = memory.from(address);
  ByteReader header(bytes, layout.order);
  uint64_t length = header.u32();
  const bool is_wide = length == UINT32_MAX;
  if (is_wide) length = header.u64();
  const size_t id_position = header.position();
  if (!header.ok() || length > header.remaining()) return std::nullopt;

  Entry entry{.address = address, .record = bytes.first(id_position + length)};
  entry.reader = ByteReader(entry.record, layout.order);
  entry.reader.skip(id_position);
  if (flavor == Flavor::kEhFrame) {
    if (length == 0) return std::nullopt;  // the terminator
    const uint32_t distance = entry.reader.u32();
    if (distance != 0) entry.cie_address = address + id_position - distance;
  } else {
    const uint64_t offset = entry.reader.word(is_wide ? 8 : 4);
    if (offset != (is_wide ? UINT64_MAX : UINT32_MAX)) entry.cie_address = offset;
  }
  return entry;
}

void read_augmentation(Entry& entry, std::string_view letters, Cie& cie) {
  ByteReader& reader = entry.reader;
  const uint64_t size = reader.uleb128();
  if (size > reader.remaining()) return reader.fail();
  const uint64_t end = reader.position() + size;
  for (const char letter : letters) {
    if (letter == 'R') {
      cie.pointer_encoding = reader.u8();
    } else if (letter == 'L') {
      reader.u8();
    } else if (letter == 'P') {
      const uint8_t encoding = reader.u8();
      if (encoding != kPointerOmitted) read_pointer(reader, encoding, entry.address, cie.layout);
    } else if (letter == 'S') {
      cie.is_signal_frame = true;
    } else if (letter != 'B' && letter != 'G') {  // arm64's second key, and its tagged stack
      break;
    }
  }
  reader.seek(end);
}

std::optional<Cie> read_cie(const Memory& memory, uint64_t address, Layout layout, Flavor flavor) {
  std::optional<Entry> entry = read_entry(memory, address, layout, flavor);
  if (!entry || entry->cie_address) return std::nullopt;
  ByteReader& reader = entry->reader;
  Cie cie{.layout = layout, .record = entry->record, .address = address};
  const uint8_t version = reader.u8();
  const std::string_view augmentation = reader.c_string();
  if (version == 0 || version > 5) return std::nullopt;
  if (version >= 4) {
    cie.layout.address_size = reader.u8();
    const bool has_segments = reader.u8() != 0;
    if (has_segments || (cie.layout.address_size != 4 && cie.layout.address_size != 8)) {
      return std::nullopt;
    }
  }
  cie.code_alignment = reader.uleb128();
  cie.data_alignment = reader.sleb128();
  cie.return_address_column = version == 1 ? reader.u8() : reader.uleb128();
  cie.has_augmentation_data = augmentation.starts_with('z');
  if (cie.has_augmentation_data) {
    read_augmentation(*entry, augmentation.substr(1), cie);
  } else if (augmentation == "S") {
    cie.is_signal_frame = true;
  } else if (!augmentation.empty()) {
    return std::nullopt;
  }
  cie.instructions = reader.bytes(reader.remaining());
  if (!reader.ok() || (cie.pointer_encoding & kPointerIndirect) != 0) return std::nullopt;
  return cie;
}

std::optional<Fde> finish_fde(Entry& entry, const Cie& cie) {
  ByteReader& reader = entry.reader;
  Fde fde{.cie = cie, .record = entry.record, .address = entry.address};
  fde.start = read_pointer(reader, cie.pointer_encoding, entry.address, cie.layout);
  fde.size = read_pointer(reader, cie.pointer_encoding & kPointerFormat, 0, cie.layout);
  if (cie.has_augmentation_data) reader.skip(reader.uleb128());
  fde.instructions = reader.bytes(reader.remaining());
  if (!reader.ok() || fde.start + fde.size < fde.start) return std::nullopt;
  return fde;
}

/// The fixed part of an `.eh_frame_hdr`.
struct SearchHeader {
  ByteReader reader;
  uint8_t count_encoding;
  uint8_t table_encoding;
  uint64_t eh_frame;
};

std::optional<SearchHeader> read_search_header(const Memory& memory, uint64_t address,
                                               Layout layout) {
  ByteReader reader(memory.from(address), layout.order);
  if (reader.u8() != 1) return std::nullopt;
  const uint8_t pointer_encoding = reader.u8();
  const uint8_t count_encoding = reader.u8();
  const uint8_t table_encoding = reader.u8();
  const uint64_t eh_frame = read_pointer(reader, pointer_encoding, address, layout);
  if (!reader.ok()) return std::nullopt;
  return SearchHeader{reader, count_encoding, table_encoding, eh_frame};
}

}  // namespace

std::optional<Fde> read_fde(const Memory& memory, uint64_t address, Layout layout, Flavor flavor) {
  std::optional<Entry> entry = read_entry(memory, address, layout, flavor);
  if (!entry || !entry->cie_address) return std::nullopt;
  const std::optional<Cie> cie = read_cie(memory, *entry->cie_address, layout, flavor);
  return cie ? finish_fde(*entry, *cie) : std::nullopt;
}

std::optional<uint64_t> find_eh_frame(const Memory& memory, uint64_t header, Layout layout) {
  const std::optional<SearchHeader> fixed = read_search_header(memory, header, layout);
  return fixed ? std::optional(fixed->eh_frame) : std::nullopt;
}

std::optional<uint64_t> find_fde(const Memory& memory, uint64_t header, uint64_t pc,
                                 Layout layout) {
  std::optional<SearchHeader> fixed = read_search_header(memory, header, layout);
  if (!fixed) return std::nullopt;
  ByteReader& reader = fixed->reader;
  const auto next_pointer = [&](uint8_t encoding) {
    return read_pointer(reader, encoding, header, layout);
  };
  const uint64_t count = next_pointer(fixed->count_encoding);
  const size_t table = reader.position();
  next_pointer(fixed->table_encoding);
  const size_t row_size = 2 * (reader.position() - table);
  if (!reader.ok() || count > (reader.remaining() + row_size / 2) / row_size) return std::nullopt;

  std::optional<uint64_t> found;
  for (uint64_t low = 0, high = count; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    reader.seek(table + middle * row_size);
    if (next_pointer(fixed->table_encoding) <= pc) {
      found = next_pointer(fixed->table_encoding);
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return reader.ok() ? found : std::nullopt;
}

std::optional<Fde> FdeReader::next() {
  while (std::optional<Entry> entry = read_entry(section_, next_, layout_, flavor_)) {
    next_ += entry->record.size();
    if (!entry->cie_address) continue;
    if (!last_cie_ || last_cie_->address != *entry->cie_address) {
      last_cie_ = read_cie(section_, *entry->cie_address, layout_, flavor_);
    }
    if (!last_cie_) continue;
    if (std::optional<Fde> fde = finish_fde(*entry, *last_cie_)) return fde;
  }
  return std::nullopt;
}

}  // namespace fwk::cfi

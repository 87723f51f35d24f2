// The part of Unit that reads where an entry's code is.

#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/dwarf/unit.h"

namespace fwk::debuginfo::dwarf {
namespace {

/// DW_RLE_*
enum RangeEntry : uint8_t {
  kEndOfList,
  kBaseIndex,
  kStartIndexEndIndex,
  kStartIndexLength,
  kOffsetPair,
  kBaseAddress,
  kStartEnd,
  kStartLength,
};

/// Offsets from the base that a linker leaves for discarded code would wrap around into real code.
void add_relative(uint64_t base, Span offsets, std::vector<Span>& spans) {
  const bool wraps = base + offsets.start < base;
  spans.push_back(wraps ? Span() : Span{base + offsets.start, base + offsets.end});
}

}  // namespace

void Unit::read_ranges(const Entry& entry, std::vector<Span>& spans) const {
  spans.clear();
  const Value high = entry[Attribute::kHighPc];
  const Value list = entry[Attribute::kRanges];
  if (entry[Attribute::kLowPc] && high) {
    const uint64_t start = address(entry[Attribute::kLowPc]);
    spans.push_back(
        {start, high.meaning == Meaning::kNumber ? start + high.number : address(high)});
  } else if (list && !file_->workspace().is_overspent()) {
    if (encoding_.version < 5) {
      read_old_range_list(ranges_base_ + list.number, spans);
    } else {
      read_range_list(list, spans);
    }
    file_->workspace().spend(spans.size() * sizeof(Span));
  }
}

void Unit::read_old_range_list(uint64_t offset, std::vector<Span>& spans) const {
  const unsigned size = encoding_.address_size;
  uint64_t base = base_address_;
  for (ByteReader reader = reader_at(sections_.ranges, offset);;) {
    const Span pair{reader.word(size), reader.word(size)};
    if (!reader.ok() || (pair.start | pair.end) == 0) return;
    if (pair.start == (size == 8 ? UINT64_MAX : UINT32_MAX)) {
      base = pair.end;
      spans.emplace_back();  // every entry counts against the allowance
    } else {
      add_relative(base, pair, spans);
    }
  }
}

void Unit::read_range_list(Value list, std::vector<Span>& spans) const {
  uint64_t offset = list.number;
  if (list.meaning == Meaning::kListIndex) {
    const unsigned size = encoding_.offset_size;
    offset = ranges_base_ + reader_at(sections_.rnglists, ranges_base_ + offset * size).word(size);
  }
  ByteReader reader = reader_at(sections_.rnglists, offset);
  const auto indexed = [&] { return address({Meaning::kAddressIndex, reader.uleb128()}); };
  const auto direct = [&] { return reader.word(encoding_.address_size); };
  const auto with_length = [&](uint64_t start) { return Span{start, start + reader.uleb128()}; };
  for (uint64_t base = base_address_;;) {
    switch (const uint8_t kind = reader.u8()) {
      case kBaseIndex:
      case kBaseAddress:
        base = kind == kBaseIndex ? indexed() : direct();
        spans.emplace_back();
        break;
      case kStartIndexEndIndex: spans.push_back({indexed(), indexed()}); break;
      case kStartIndexLength: spans.push_back(with_length(indexed())); break;
      case kOffsetPair: add_relative(base, {reader.uleb128(), reader.uleb128()}, spans); break;
      case kStartEnd: spans.push_back({direct(), direct()}); break;
      case kStartLength: spans.push_back(with_length(direct())); break;
      default: return;
    }
  }
}

}  // namespace fwk::debuginfo::dwarf

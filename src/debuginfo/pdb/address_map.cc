#include "debuginfo/pdb/address_map.h"

#include "debuginfo/pe/coff.h"

namespace fwk::debuginfo::pdb {

AddressMap::AddressMap(Bytes sections, Bytes moves) {
  for (ByteReader reader(sections); !reader.at_end();) {
    const auto header = reader.read<pe::SectionHeader>();
    sections_.push_back(
        header.is_code() ? Span{header.offset, uint64_t{header.offset} + header.size} : Span());
  }
  if (moves.empty()) moves_.push_back({{0, UINT32_MAX}, 0});
  uint64_t previous = 0;
  for (ByteReader reader(moves); reader.remaining() >= 8;) {
    const Move move{{reader.u32(), UINT32_MAX}, reader.u32()};
    if (move.start < std::exchange(previous, move.start)) break;
    if (!moves_.empty()) moves_.back().end = std::min(moves_.back().end, move.start);
    if (move.target != 0) moves_.push_back(move);  // 0 means that the code was removed
  }
}

std::optional<uint64_t> AddressMap::code_offset(uint16_t section, uint32_t offset) const {
  if (section == 0 || section > sections_.size()) return std::nullopt;
  const Span code = sections_[section - 1];
  return offset < code.size() ? std::optional(code.start + offset) : std::nullopt;
}

std::vector<AddressMap::Move> AddressMap::moves_of(Span span) const {
  std::vector<Move> pieces;
  for (const Move& move : overlapping(moves_, span)) {
    const Span part = move.within(span);
    if (!part.empty()) pieces.push_back({part, move.target + (part.start - move.start)});
  }
  return pieces;
}

}  // namespace fwk::debuginfo::pdb

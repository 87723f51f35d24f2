#include "snapshot/linux_maps.h"

#include "base/text.h"

namespace fwk::snapshot {

// 7f5140cdc000-7f5140d02000 r-xp 00000000 08:01 1315    /lib/ld-2.23.so
std::optional<MapsLine> parse_maps_line(std::string_view line) {
  const auto start = parse_integer<uint64_t>(take_until(line, '-'), 16);
  const auto end = parse_integer<uint64_t>(take_until(line, ' '), 16);
  const std::string_view access = take_until(line, ' ');
  const auto offset = parse_integer<uint64_t>(take_until(line, ' '), 16);
  take_until(line, ' ');
  const auto inode = parse_integer<uint64_t>(take_until(line, ' '));
  if (!start || !end || *end < *start || access.size() < 3 || !offset || !inode)
    return std::nullopt;
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  return MapsLine{.mapping = {.address = *start,
                              .size = *end - *start,
                              .readable = access[0] == 'r',
                              .writable = access[1] == 'w',
                              .executable = access[2] == 'x',
                              .name = line},
                  .file_offset = *offset,
                  .inode = *inode};
}

}  // namespace fwk::snapshot

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "snapshot/memory.h"

namespace fwk::snapshot {

/// One line of `/proc/PID/maps`. Its name points into the line.
struct MapsLine {
  Mapping mapping;
  uint64_t file_offset = 0;
  uint64_t inode = 0;
};

std::optional<MapsLine> parse_maps_line(std::string_view line);

}  // namespace fwk::snapshot

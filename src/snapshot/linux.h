#pragma once

// What Linux says about a process, whether it is read live, from a core file or from a minidump.

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "snapshot/memory.h"
#include "snapshot/registers.h"
#include "stack/cpu.h"

namespace fwk::snapshot {

/// Ends the name of a mapping whose file has been removed or replaced.
inline constexpr std::string_view kDeletedSuffix = " (deleted)";

/// One line of `/proc/PID/maps`. The name points into the line.
std::optional<Mapping> parse_maps_line(std::string_view line);

/// The value on the first line that reads "key: value", as in `status` and `cpuinfo`.
std::string_view proc_value(std::string_view text, std::string_view key);

/// A value in a list of tags and values, such as the auxiliary vector; zero if it has none.
uint64_t tagged_value(ByteReader list, unsigned word_size, uint64_t tag);

struct RegisterSet {
  Registers registers;
  /// The CPU's status register.
  uint32_t flags = 0;
};

/// The general registers as ptrace and core files lay them out; none if there are too few.
std::optional<RegisterSet> read_register_set(ByteReader set, stack::Cpu cpu);

/// Whether `si_addr` is set. Other signals keep their sender in its place.
bool has_fault_address(int signal, int code);

}  // namespace fwk::snapshot

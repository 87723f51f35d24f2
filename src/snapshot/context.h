#pragma once

#include <bit>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "snapshot/registers.h"
#include "stack/cpu.h"

namespace fwk::snapshot {

/// The registers in one of wire/minidump_context.h's records; none if it is too short.
std::optional<Registers> read_context(Bytes context, stack::Cpu cpu, std::endian order);

/// The reverse. Unknown registers are zero, and `flags` is the CPU's status register.
std::string write_context(const Registers& registers, uint32_t flags, stack::Cpu cpu,
                          std::endian order);

/// The CPU that a record of this size is for, where only one has that size.
stack::Cpu cpu_of_context(size_t size);

}  // namespace fwk::snapshot

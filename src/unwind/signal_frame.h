#pragma once

#include <cstdint>
#include <optional>

#include "snapshot/registers.h"
#include "stack/cpu.h"
#include "unwind/word_reader.h"

namespace fwk::unwind {

/// The registers of the code that a signal interrupted, if Linux's signal frame is at `sp`: the
/// stack pointer with which a handler returns. The frame is known by its shape, so this needs
/// neither the trampoline's code nor its symbols. For x86, amd64 and arm64.
std::optional<snapshot::Registers> read_signal_frame(stack::Cpu cpu, WordReader& memory,
                                                     uint64_t sp);

}  // namespace fwk::unwind

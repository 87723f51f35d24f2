#pragma once

#include <cstdint>
#include <optional>

#include "snapshot/memory.h"
#include "stack/cpu.h"

namespace fwk::unwind {

/// The instruction that ends at a would-be return address.
struct CallSite {
  enum class Kind : uint8_t {
    kUnknown,  ///< The snapshot lacks the code.
    kNoCall,
    kIndirect,
    kDirect,
  };

  Kind kind = Kind::kUnknown;
  /// For kDirect.
  uint64_t target = 0;
};

CallSite find_call_site(stack::Cpu cpu, const snapshot::Memory& memory, uint64_t return_address);

/// Whether the arm64 function running at `pc` has linked its frame record, judged by the next thing
/// that it does which needs to know. None if the saved code ends first.
std::optional<bool> arm64_has_frame(const snapshot::Memory& memory, uint64_t pc);

}  // namespace fwk::unwind

#pragma once

#include <cstdint>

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

}  // namespace fwk::unwind

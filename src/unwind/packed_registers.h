#pragma once

#include <bit>
#include <cstdint>
#include <memory_resource>
#include <optional>

#include "snapshot/registers.h"

namespace fwk::unwind {

/// A frame's registers, in memory that only the known ones take: a caller has a fifth of them.
class PackedRegisters {
 public:
  PackedRegisters() = default;

  /// `storage` must outlive this.
  PackedRegisters(const snapshot::Registers& registers, std::pmr::memory_resource& storage)
      : known_(registers.known()) {
    uint64_t* next =
        std::pmr::polymorphic_allocator<uint64_t>(&storage).allocate(std::popcount(known_));
    values_ = next;
    for (uint64_t left = known_; left != 0; left &= left - 1)
      *next++ = *registers.get(std::countr_zero(left));
  }

  std::optional<uint64_t> get(stack::Register number) const {
    if (number >= stack::kMaxRegisters || (known_ >> number & 1) == 0) return std::nullopt;
    return values_[std::popcount(known_ & ((uint64_t{1} << number) - 1))];
  }

  snapshot::Registers unpacked() const {
    snapshot::Registers registers;
    const uint64_t* next = values_;
    for (uint64_t left = known_; left != 0; left &= left - 1)
      registers.set(std::countr_zero(left), *next++);
    return registers;
  }

 private:
  uint64_t known_ = 0;
  const uint64_t* values_ = nullptr;
};

}  // namespace fwk::unwind

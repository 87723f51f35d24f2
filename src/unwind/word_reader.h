#pragma once

#include <cstdint>
#include <optional>

#include "snapshot/memory.h"

namespace fwk::unwind {

/// Reads a snapshot's memory, quickly where a read follows another in the same range.
class WordReader {
 public:
  WordReader(const snapshot::Memory& memory, unsigned word_size)
      : memory_(memory), word_size_(word_size) {}

  [[gnu::always_inline]] std::optional<uint64_t> word(uint64_t address) {
    ByteReader reader(from(address), memory_.order());
    const uint64_t value = reader.word(word_size_);
    return reader.ok() ? std::optional(value) : std::nullopt;
  }

  /// The bytes from `address` to the end of its range.
  Bytes from(uint64_t address) {
    if (!recent_.contains(address)) [[unlikely]] {
      const snapshot::MemoryRange* range = memory_.range_at(address);
      if (range == nullptr) return {};
      recent_ = *range;
    }
    return recent_.bytes.subspan(address - recent_.address);
  }

  std::endian order() const { return memory_.order(); }

 private:
  const snapshot::Memory& memory_;
  unsigned word_size_;
  snapshot::MemoryRange recent_;
};

}  // namespace fwk::unwind

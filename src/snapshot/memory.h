#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace fwk::snapshot {

/// Bytes of the process that the snapshot holds.
struct MemoryRange {
  uint64_t address = 0;
  Bytes bytes;

  bool contains(uint64_t other) const { return other - address < bytes.size(); }
};

/// All the process's memory that the snapshot holds.
class Memory {
 public:
  Memory() = default;
  /// The ranges may be empty, overlap and come in any order.
  Memory(std::vector<MemoryRange> ranges, std::endian order);

  /// This memory and those ranges together.
  [[nodiscard]] Memory with(std::vector<MemoryRange> ranges, std::endian order) const;

  /// The range that holds `address`, or null.
  const MemoryRange* range_at(uint64_t address) const;

  /// The bytes from `address` to the end of its range, `limit` at most.
  Bytes bytes_at(uint64_t address, uint64_t limit) const;

  /// A word of 4 or 8 bytes, in the process's byte order.
  std::optional<uint64_t> read_word(uint64_t address, unsigned size) const;

  /// Sorted, with no overlaps.
  const std::vector<MemoryRange>& ranges() const { return ranges_; }
  std::endian order() const { return order_; }

 private:
  std::vector<MemoryRange> ranges_;
  std::endian order_ = std::endian::little;
};

/// A range of the address space, whether or not the snapshot holds its bytes.
struct Mapping {
  uint64_t address = 0;
  uint64_t size = 0;
  bool readable = false;
  bool writable = false;
  bool executable = false;
  /// Windows's PAGE_GUARD. Elsewhere a guard page is a small mapping that allows no access.
  bool guard = false;
  /// From Linux's maps: a path, "[stack]" and the like, or empty. Points into the snapshot's bytes.
  std::string_view name;
  uint64_t file_offset = 0;

  uint64_t end() const { return address + size; }
};

/// The one of `sorted` that holds `address`, or null.
const Mapping* find_mapping(std::span<const Mapping> sorted, uint64_t address);

/// The one that is a thread's stack, or null. After an overflow `sp` lies a little below it.
const Mapping* find_stack(std::span<const Mapping> sorted, uint64_t sp);

}  // namespace fwk::snapshot

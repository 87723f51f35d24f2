#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "debuginfo/dwarf/dwarf_file.h"

namespace fwk::debuginfo::dwarf {

/// Hands the units of `.debug_info` out in order, to any thread.
class UnitSource {
 public:
  /// Where a thread keeps its unit, if that had to be decompressed.
  struct Buffer {
    std::unique_ptr<uint8_t[]> memory;
    size_t capacity = 0;
  };

  struct Piece {
    uint64_t offset;
    Bytes bytes;
  };

  explicit UnitSource(const DwarfFile& file);

  /// Of the whole section.
  uint64_t size() const { return size_; }

  /// The next unit, which lasts until `buffer` is used again. Nothing at the end, or at damage.
  std::optional<Piece> next(Buffer& buffer);

  /// For when all threads are done: fails if decompression did.
  const Status& status() const { return status_; }

 private:
  Result<Bytes> decompress_next(Buffer& buffer);
  Result<Bytes> skip_rest(uint64_t size);

  const DwarfFile& file_;
  const uint64_t size_;
  std::mutex lock_;
  uint64_t offset_ = 0;
  std::unique_ptr<SectionStream> stream_;
  size_t released_ = 0;
  Status status_;
};

}  // namespace fwk::debuginfo::dwarf

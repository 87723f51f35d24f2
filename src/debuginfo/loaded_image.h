#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/bytes.h"
#include "stack/cpu.h"

namespace fwk::debuginfo {

/// A PE image as a dump holds it: at its place in memory, and perhaps in part.
class LoadedImage {
 public:
  struct Piece {
    /// From the image's first byte.
    uint64_t offset = 0;
    Bytes bytes;
  };

  /// Null unless the pieces hold the headers and the table of functions of an x64 or arm64 image.
  static std::unique_ptr<LoadedImage> open(stack::Cpu cpu, uint64_t size,
                                           std::span<const Piece> pieces);

  virtual ~LoadedImage() = default;

  /// The STACK CFI records of the last function that starts at or before `offset`, if any.
  virtual std::string unwind_records(uint64_t offset) = 0;
};

}  // namespace fwk::debuginfo

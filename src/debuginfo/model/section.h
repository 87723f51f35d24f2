#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"

namespace fwk::debuginfo {

enum class Compression : uint8_t { kNone, kZlib, kZstd };

struct Section {
  /// Without its format's prefix: "debug_info" stands for `.debug_info` and for `__debug_info`.
  std::string_view name;
  /// As the file states it, which is not from the module's start.
  uint64_t address = 0;
  /// In memory, and so after decompression.
  uint64_t size = 0;
  /// Empty for a section that a debug file only mentions.
  Bytes stored;
  Compression compression = Compression::kNone;
  bool is_code = false;
};

/// Reads GNU's older form of compression, if the section has it: `.zdebug_info` is `.debug_info`.
void read_gnu_compression_header(Section& section);

/// A section's contents, and the memory that holds them unless the file does.
struct Unpacked {
  Bytes bytes;
  std::unique_ptr<uint8_t[]> storage;
};

Result<Unpacked> unpack(const Section& section);

/// Decompresses a whole `.xz` stream.
Result<Unpacked> unpack_xz(Bytes stored);

/// Decompresses a section piece by piece.
class SectionStream {
 public:
  static Result<std::unique_ptr<SectionStream>> open(const Section& section);
  virtual ~SectionStream() = default;

  /// Fills all of `buffer` with what comes next.
  virtual Status read(std::span<uint8_t> buffer) = 0;
  /// How many of the stored bytes it has finished with.
  virtual size_t consumed() const = 0;
};

}  // namespace fwk::debuginfo

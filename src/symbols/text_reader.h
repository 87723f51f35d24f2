#pragma once

#include <memory>
#include <string_view>

#include "symbols/tables.h"

namespace fwk::symbols {

/// Reads pieces of a symbol file. Unlike a mapping it costs no page faults, and is not harmed by a
/// file that shrinks: what cannot be read is left out.
class TextReader {
 public:
  TextReader(int fd, uint64_t file_size) : fd_(fd), file_size_(file_size) {}

  /// Valid until the next read.
  std::string_view read(TextSpan span);

  /// The first line of `span`, without reading the rest. Valid until the next read.
  std::string_view read_line(TextSpan span);

 private:
  int fd_;
  uint64_t file_size_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
};

}  // namespace fwk::symbols

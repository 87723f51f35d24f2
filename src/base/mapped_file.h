#pragma once

#include <string>
#include <utility>

#include "base/bytes.h"
#include "base/file.h"
#include "base/result.h"

namespace fwk {

/// A whole file, mapped read-only. Moving it keeps its bytes where they are.
class MappedFile {
 public:
  static Result<MappedFile> open(const std::string& path);
  static Result<MappedFile> map(const InputFile& file);

  MappedFile() = default;
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedFile();

  Bytes bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

}  // namespace fwk

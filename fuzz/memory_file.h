#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <string>

#include "base/file.h"

namespace fwk::fuzz {

/// Bytes that have a path, for readers that take a file.
class MemoryFile {
 public:
  explicit MemoryFile(Bytes bytes) : fd_(memfd_create("input", MFD_CLOEXEC)) {
    if (!write_all(fd_.get(), bytes, "input")) std::abort();
  }

  std::string path() const { return "/proc/self/fd/" + std::to_string(fd_.get()); }

 private:
  UniqueFd fd_;
};

}  // namespace fwk::fuzz

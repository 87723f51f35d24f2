#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/bytes.h"
#include "base/result.h"

namespace fwk {

/// Owns a file descriptor.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

/// Tells one state of a file from any other: it changes when the file is written or replaced.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

/// An open regular file, and its state when it was opened.
struct InputFile {
  UniqueFd fd;
  FileStamp stamp;
};

/// Refuses a folder, a pipe or a device, without waiting on it.
Result<InputFile> open_regular_file(const std::string& path);

/// The stamp of the regular file at `path`.
Result<FileStamp> stamp_of(const std::string& path);

/// Fills `buffer` from `offset`. Gives the number of bytes read: fewer only at the file's end.
Result<size_t> read_at(int fd, uint64_t offset, std::span<char> buffer);

/// All that is left in `fd`, which may be a pipe. `name` is for errors.
Result<std::string> read_all(int fd, std::string_view name);

Result<std::string> read_file(const std::string& path);

/// Writes every byte. `name` is for errors.
Status write_all(int fd, Bytes bytes, std::string_view name);

}  // namespace fwk

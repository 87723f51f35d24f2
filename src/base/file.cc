#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace fwk {
namespace {

Result<FileStamp> regular_file_stamp(const struct stat& status, const std::string& path) {
  if (S_ISDIR(status.st_mode)) return invalid("{} is a folder, not a file", path);
  if (!S_ISREG(status.st_mode)) return invalid("{} is not a regular file", path);
  const auto nanoseconds = [](timespec time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  return FileStamp{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
                   nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

}  // namespace

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

Result<InputFile> open_regular_file(const std::string& path) {
  UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!fd || fstat(fd.get(), &status) != 0) return errno_error("cannot open", path);
  FWK_TRY(const FileStamp stamp, regular_file_stamp(status, path));
  return InputFile{std::move(fd), stamp};
}

Result<FileStamp> stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return errno_error("cannot open", path);
  return regular_file_stamp(status, path);
}

Result<size_t> read_at(int fd, uint64_t offset, std::span<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(
        fd, buffer.data() + filled, buffer.size() - filled, static_cast<off_t>(offset + filled)));
    if (count < 0) return errno_error("cannot read", "the file");
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

Result<std::string> read_all(int fd, std::string_view name) {
  struct stat status{};
  if (fstat(fd, &status) != 0) return errno_error("cannot read", name);
  // One spare byte lets the read that finds the end come without growing the string.
  std::string contents(std::max<size_t>(status.st_size + 1, 4096), '\0');
  size_t filled = 0;
  while (true) {
    if (filled == contents.size()) contents.resize(filled * 2);
    const ssize_t count =
        TEMP_FAILURE_RETRY(read(fd, contents.data() + filled, contents.size() - filled));
    if (count < 0) return errno_error("cannot read", name);
    if (count == 0) break;
    filled += count;
  }
  contents.resize(filled);
  return contents;
}

Result<std::string> read_file(const std::string& path) {
  const UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) return errno_error("cannot open", path);
  return read_all(fd.get(), path);
}

Status write_all(int fd, Bytes bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) return errno_error("cannot write", name);
    bytes = bytes.subspan(count);
  }
  return {};
}

}  // namespace fwk

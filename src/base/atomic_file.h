#pragma once

#include <sys/types.h>

#include <string>

#include "base/bytes.h"
#include "base/file.h"
#include "base/result.h"

namespace fwk {

enum class Durability {
  kCached,  ///< Other processes see it; a power cut may lose it or cut it short.
  kSynced,  ///< On disk, with its name, before the call returns.
};

/// A file that appears under its name whole or not at all. Dropped without `commit`, it leaves
/// nothing behind.
class AtomicFile {
 public:
  /// `mode` is narrowed by the umask.
  static Result<AtomicFile> create(std::string path, mode_t mode = 0666);

  AtomicFile(AtomicFile&&) = default;
  ~AtomicFile();

  int fd() const { return fd_.get(); }
  /// Where the bytes are until `commit`.
  const std::string& temporary_path() const { return temporary_path_; }

  Status write(Bytes bytes) { return write_all(fd(), bytes, path_); }

  /// Gives the file its name, in place of any file that had it.
  Status commit(Durability durability);

 private:
  AtomicFile() = default;

  UniqueFd fd_;
  std::string path_;
  std::string temporary_path_;
};

Status write_file(const std::string& path, Bytes bytes, Durability durability, mode_t mode = 0666);

/// Makes the folder and any missing parents, as `mkdir -p` does.
Status make_folders(const std::string& path, Durability durability, mode_t mode = 0777);

/// Puts the names in a folder on disk.
Status sync_folder(const std::string& path);

}  // namespace fwk

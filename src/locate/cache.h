#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/folder.h"
#include "locate/locator.h"

namespace fwk::locate {

/// The files that a Locator keeps, which any number of processes share. Whatever it cannot keep
/// costs only time. docs/symbols.md gives its layout.
class Cache {
 public:
  explicit Cache(const Options& options);

  /// Each of these is empty if nothing is kept.
  const std::string& index_folder() const { return indexes_; }
  /// For what was made from local files that `key` describes.
  std::string derived_path(std::string_view key, std::string_view ending) const;
  std::string download_path(std::string_view relative) const;
  std::string miss_path(std::string_view key) const;

  Result<ScratchFolder> scratch() const;

  /// Held by the one thread, of any process, that is making the file at `path`.
  UniqueFd lock(const std::string& path) const;

  /// Moves the file at `made` to `path` if it can, and gives where it now is.
  std::string keep(const std::string& made, const std::string& path) const;

  /// A short text that lapses.
  void write_note(const std::string& path, std::string_view text) const;
  static std::optional<std::string> read_note(const std::string& path,
                                              std::chrono::seconds lifetime);

  /// Moves the file to the back of the queue for removal, if it is one of the cache's.
  void note_use(const std::string& path) const;

  /// After `size` bytes were added, removes what has gone unused longest, if that is due.
  void trim(uint64_t size) const;

 private:
  const std::string& top_of(const std::string& path) const;

  const Options& options_;
  std::string indexes_;
  std::string derived_;
  std::string downloads_;
};

/// Moves the time of a file or folder to now. False if there is none.
bool touch(const std::string& path);

/// How long ago the file was last written or touched.
std::chrono::nanoseconds age_of(int64_t modified_ns);

}  // namespace fwk::locate

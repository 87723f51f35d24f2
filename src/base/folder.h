#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

// These stand in for <filesystem>, whose locale set-up the stackwalker has no time for.

namespace fwk {

/// The names in a folder, sorted, without "." and "..".
Result<std::vector<std::string>> list_folder(const std::string& path);

/// Removes a file, or a folder and all in it, as far as it can. Follows no link.
void remove_tree(const std::string& path);

/// A new private folder, removed with all in it when this is dropped.
class ScratchFolder {
 public:
  /// Makes `parent` too, if need be.
  static Result<ScratchFolder> create_in(const std::string& parent);

  ScratchFolder(ScratchFolder&& other) noexcept
      : path_(std::exchange(other.path_, {})), count_(other.count_) {}
  ~ScratchFolder();

  const std::string& path() const { return path_; }

  /// A path inside it that has not been given out before.
  std::string new_path() { return fmt::format("{}/{}", path_, ++count_); }

 private:
  explicit ScratchFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
  size_t count_ = 0;
};

/// `$TMPDIR`, or /tmp.
std::string system_temporary_folder();

}  // namespace fwk

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stack/module.h"

namespace fwk::locate {

/// The layout of a server's uploaded symbols, which docs/symbols.md describes. It goes by id, as a
/// debug file may have no name, or another than a dump has for it. Modules' names must be safe.
class UploadFolder {
 public:
  /// The files of an entry, beside the `.sym` files that were uploaded for it.
  static constexpr std::string_view kDebugFile = "debuginfo";
  static constexpr std::string_view kBinary = "executable";
  static constexpr std::string_view kConverted = "converted";

  explicit UploadFolder(const std::string& path) : path_(path + "/v1") {}

  const std::string& path() const { return path_; }

  /// The folder of all that has this debug id. Its time is that of their last use.
  std::string entry(std::string_view debug_id) const;

  /// What an uploaded `.sym` file of this module is called in its entry.
  static std::string text_name(const stack::Module& module);

  /// The links that lead to the module's entry from its other ids.
  std::vector<std::string> aliases(const stack::Module& module) const;
  /// The link to it from the SHA-256 of a file that was uploaded for it.
  std::string content_alias(std::string_view sha256) const;
  std::string alias_folder() const { return path_ + "/aliases"; }

  /// The debug id that a link leads to.
  static std::optional<std::string> debug_id_at(const std::string& link);
  /// The debug id that one of the module's other ids leads to.
  std::optional<std::string> debug_id_by_alias(const stack::Module& module) const;

  /// Where the module's symbols may be: an uploaded `.sym` file, and the converted native files.
  std::vector<std::string> symbol_paths(const stack::Module& module) const;

  /// Records that an entry was used. False if there is none.
  static bool note_use(const std::string& entry);

 private:
  std::string path_;
};

}  // namespace fwk::locate

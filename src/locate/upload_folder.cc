#include "locate/upload_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/folder.h"
#include "base/path.h"
#include "base/text.h"
#include "locate/cache.h"
#include "locate/store_layout.h"

namespace fwk::locate {

std::string UploadFolder::entry(std::string_view debug_id) const {
  return fmt::format("{}/{}", path_, debug_id);
}

std::string UploadFolder::text_name(const stack::Module& module) {
  return ascii_lower(sym_file_name(module.debug_file));
}

std::vector<std::string> UploadFolder::aliases(const stack::Module& module) const {
  std::vector<std::string> links;
  if (module.file_id) {
    links.push_back(fmt::format("{}/file-{}", alias_folder(), to_hex(module.file_id->bytes)));
  }
  if (!module.code_id.empty()) {
    const std::string_view name = is_windows_module(module) ? code_file_stem(module) : "";
    links.push_back(fmt::format("{}/code-{}{}{}", alias_folder(), module.code_id,
                                name.empty() ? "" : "-", ascii_lower(name.substr(0, 200))));
  }
  return links;
}

std::string UploadFolder::content_alias(std::string_view sha256) const {
  return fmt::format("{}/sha256-{}", alias_folder(), ascii_lower(sha256));
}

std::optional<std::string> UploadFolder::debug_id_at(const std::string& link) {
  std::array<char, 64> target{};
  const ssize_t size = readlink(link.c_str(), target.data(), target.size());
  if (size <= 0) return std::nullopt;
  return std::string(base_name({target.data(), static_cast<size_t>(size)}));
}

std::optional<std::string> UploadFolder::debug_id_by_alias(const stack::Module& module) const {
  for (const std::string& link : aliases(module)) {
    if (std::optional<std::string> id = debug_id_at(link)) return id;
  }
  return std::nullopt;
}

std::vector<std::string> UploadFolder::symbol_paths(const stack::Module& module) const {
  if (!module.debug_id.empty()) {
    const std::string text = fmt::format("{}/{}", entry(module.debug_id), text_name(module));
    if (stamp_of(text)) return {text, fmt::format("{}/{}", entry(module.debug_id), kConverted)};
  }
  const std::optional<std::string> aliased = debug_id_by_alias(module);
  const std::string& debug_id = module.debug_id.empty() && aliased ? *aliased : module.debug_id;
  if (debug_id.empty()) return {};
  std::vector<std::string> paths;
  // Two ids agree, or there is no name to go by, so a file of another name is this module's too.
  if (const auto names = aliased == debug_id ? list_folder(entry(debug_id)) : Error{}) {
    for (const std::string& name : *names) {
      if (name.ends_with(".sym")) paths.push_back(fmt::format("{}/{}", entry(debug_id), name));
    }
  }
  paths.push_back(fmt::format("{}/{}", entry(debug_id), kConverted));
  return paths;
}

bool UploadFolder::note_use(const std::string& entry) {
  struct stat status{};
  if (stat(entry.c_str(), &status) != 0) return false;
  if (age_of(status.st_mtime * 1'000'000'000) > std::chrono::seconds(1)) touch(entry);
  return true;
}

}  // namespace fwk::locate

#include "base/folder.h"

#include <dirent.h>
#include <ftw.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/atomic_file.h"

namespace fwk {

Result<std::vector<std::string>> list_folder(const std::string& path) {
  DIR* folder = opendir(path.c_str());
  if (folder == nullptr) return errno_error("cannot read", path);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(folder)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  closedir(folder);
  std::ranges::sort(names);
  return names;
}

void remove_tree(const std::string& path) {
  const auto remove_one = [](const char* name, const struct stat*, int, FTW*) {
    std::remove(name);
    return 0;
  };
  nftw(path.c_str(), remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

Result<ScratchFolder> ScratchFolder::create_in(const std::string& parent) {
  FWK_CHECK(make_folders(parent, Durability::kCached, 0700));
  std::string path = parent + "/faultwake-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return errno_error("cannot write in", parent);
  return ScratchFolder(std::move(path));
}

ScratchFolder::~ScratchFolder() {
  if (!path_.empty()) remove_tree(path_);
}

std::string system_temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

}  // namespace fwk

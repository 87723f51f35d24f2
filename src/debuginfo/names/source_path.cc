#include "debuginfo/names/source_path.h"

#include <cctype>
#include <vector>

namespace fwk::debuginfo {
namespace {

/// What makes a path absolute: `/`, `C:\` or `\\`. Empty for a relative one.
std::string_view root_of(std::string_view path) {
  const bool has_drive = path.size() > 2 && std::isalpha(static_cast<uint8_t>(path[0])) != 0 &&
                         path[1] == ':' && (path[2] == '\\' || path[2] == '/');
  if (has_drive) return path.substr(0, 3);
  if (path.starts_with("\\\\")) return path.substr(0, 2);
  return path.substr(0, path.starts_with('/') ? 1 : 0);
}

}  // namespace

std::string join_source_path(std::initializer_list<std::string_view> parts) {
  std::string_view root;
  std::vector<std::string_view> names;
  for (std::string_view part : parts) {
    if (!root_of(part).empty()) {
      root = root_of(part);
      part.remove_prefix(root.size());
      names.clear();
    }
    while (!part.empty()) {
      const size_t end = root.size() > 1 ? part.find_first_of("/\\") : part.find('/');
      const std::string_view name = part.substr(0, end);
      part.remove_prefix(std::min(name.size() + 1, part.size()));
      if (name == ".." && !names.empty() && names.back() != "..") {
        names.pop_back();
      } else if (!name.empty() && name != ".") {
        names.push_back(name);
      }
    }
  }
  std::string path(root);
  for (const std::string_view name : names) {
    if (path.size() > root.size()) path += root.ends_with('\\') ? '\\' : '/';
    path += name;
  }
  return path;
}

}  // namespace fwk::debuginfo

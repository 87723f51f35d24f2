#include "base/path.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace fwk {

std::string_view base_name(std::string_view path) {
  const auto separator =
      std::find_if(path.rbegin(), path.rend(), [](char c) { return c == '/' || c == '\\'; });
  return {separator.base(), path.end()};
}

std::string parent_folder(std::string_view path) {
  while (path.size() > 1 && path.back() == '/') path.remove_suffix(1);
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

bool is_plain_name(std::string_view name) {
  const auto is_unsafe = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; };
  return !name.empty() && name.size() <= NAME_MAX && name != "." && name != ".." &&
         std::ranges::none_of(name, is_unsafe);
}

Result<std::string> executable_folder() {
  std::array<char, PATH_MAX> path{};
  const ssize_t size = readlink("/proc/self/exe", path.data(), path.size());
  if (size < 0) return errno_error("cannot read", "/proc/self/exe");
  return parent_folder({path.data(), static_cast<size_t>(size)});
}

Result<std::string> private_library_folder() {
  FWK_TRY(const std::string folder, executable_folder());
  return parent_folder(folder) + "/lib/faultwake";
}

}  // namespace fwk

#pragma once

#include <string>
#include <vector>

#include "locate/locator.h"

namespace fwk::locate {

/// Where a server may have a module's files. Each is a list of escaped paths to try in turn.
struct ServerPaths {
  std::vector<std::string> text;
  std::vector<std::string> debug_file;
  std::vector<std::string> binary;
};

/// For a module with safe names.
ServerPaths paths_on(Server::Layout layout, const stack::Module& module);

}  // namespace fwk::locate

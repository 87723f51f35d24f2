#include "locate/store_layout.h"

#include "base/path.h"
#include "base/text.h"

namespace fwk::locate {

std::optional<std::string> breakpad_path(const stack::Module& module) {
  if (!is_plain_name(module.debug_file) || !is_plain_name(module.debug_id)) return std::nullopt;
  std::string_view stem = module.debug_file;
  if (ascii_lower(stem).ends_with(".pdb")) stem.remove_suffix(4);
  return fmt::format("{}/{}/{}.sym", module.debug_file, module.debug_id, stem);
}

}  // namespace fwk::locate

#include "snapshot/modules.h"

#include <algorithm>

#include "base/path.h"
#include "base/text.h"

namespace fwk::snapshot {
namespace {

// Bounds the cost of looking up an address, whatever a dump lists.
constexpr size_t kDeepestOverlap = 32;

}  // namespace

void set_build_id(LoadedModule& module, Bytes build_id) {
  module.id_source = IdSource::kElfBuildId;
  module.build_id_size = build_id.size();
  module.identity.debug_file = base_name(module.identity.code_file);
  if (std::ranges::all_of(build_id, [](uint8_t byte) { return byte == 0; })) return;
  module.identity.code_id = to_hex(build_id);
  module.identity.debug_id = stack::debug_id_from_build_id(build_id);
}

void arrange(std::vector<LoadedModule>& modules) {
  // Sorting the keys and moving each module once is several times faster than sorting modules.
  std::vector<std::pair<uint64_t, uint32_t>> order;
  order.reserve(modules.size());
  for (uint32_t i = 0; i < modules.size(); ++i) {
    if (modules[i].size != 0 && modules[i].size <= ~modules[i].base)
      order.emplace_back(modules[i].base, i);
  }
  std::ranges::sort(order);

  std::vector<LoadedModule> sorted;
  sorted.reserve(order.size());
  size_t first_open = 0;
  for (const auto& [base, position] : order) {
    LoadedModule& module = modules[position];
    if (!sorted.empty() && sorted.back().base == base && sorted.back().identity == module.identity)
      continue;
    while (first_open < sorted.size() && !sorted[first_open].contains(base)) ++first_open;
    module.overlap_depth = std::min(sorted.size() - first_open, kDeepestOverlap);
    module.position = position;
    sorted.push_back(std::move(module));
  }
  modules = std::move(sorted);
}

}  // namespace fwk::snapshot

#include "snapshot/snapshot.h"

#include <algorithm>

namespace fwk::snapshot {

const LoadedModule* Snapshot::module_at(uint64_t address) const {
  const auto above = std::ranges::upper_bound(modules, address, {}, &LoadedModule::base);
  if (above == modules.begin()) return nullptr;
  const LoadedModule* best = nullptr;
  for (const LoadedModule& module : std::span(above - 1 - above[-1].overlap_depth, above)) {
    if (!module.contains(address)) continue;
    if (best == nullptr || module.base + module.size < best->base + best->size) best = &module;
  }
  return best;
}

const Mapping* Snapshot::mapping_at(uint64_t address) const {
  return find_mapping(mappings, address);
}

}  // namespace fwk::snapshot

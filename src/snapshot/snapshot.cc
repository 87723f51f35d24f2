#include "snapshot/snapshot.h"

#include <algorithm>

namespace fwk::snapshot {
namespace {

template <typename Range>
const Range* range_holding(const std::vector<Range>& sorted, uint64_t Range::* start,
                           uint64_t address) {
  const auto above = std::ranges::upper_bound(sorted, address, {}, start);
  if (above == sorted.begin()) return nullptr;
  const Range& below = above[-1];
  return address - below.*start < below.size ? &below : nullptr;
}

}  // namespace

const LoadedModule* Snapshot::module_at(uint64_t address) const {
  return range_holding(modules, &LoadedModule::base, address);
}

const Mapping* Snapshot::mapping_at(uint64_t address) const {
  return range_holding(mappings, &Mapping::address, address);
}

}  // namespace fwk::snapshot

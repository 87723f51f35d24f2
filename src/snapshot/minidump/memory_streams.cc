// Saved memory, and Windows's map of the address space.

#include "snapshot/minidump/streams.h"

namespace fwk::snapshot::minidump {

Status read_memory_list(File& file, Bytes stream, Snapshot& snapshot) {
  FWK_TRY(const auto records, file.counted_list<wire::MemoryDescriptor>(stream));
  std::vector<MemoryRange> ranges;
  ranges.reserve(records.size());
  for (const auto& [address, where] : records) {
    if (const auto bytes = file.bytes_at(where)) ranges.push_back({address, *bytes});
  }
  const size_t lost = records.size() - ranges.size();
  snapshot.memory = snapshot.memory.with(std::move(ranges), file.order());
  return unless_lost(lost, records.size(), "ranges");
}

Status read_memory64_list(File& file, Bytes stream, Snapshot& snapshot) {
  FWK_TRY(const auto list, file.record<wire::Memory64Header>(stream));
  FWK_TRY(const auto records, file.records<wire::MemoryDescriptor64>(
                                  stream.subspan(wire::kSize<wire::Memory64Header>), list.count));
  std::vector<MemoryRange> ranges;
  ranges.reserve(records.size());
  uint64_t rva = list.base_rva;
  for (const auto& [address, size] : records) {
    const std::optional<Bytes> bytes = file.bytes_at(rva, size);
    if (!bytes) break;
    ranges.push_back({address, *bytes});
    rva += size;
  }
  const size_t lost = records.size() - ranges.size();
  snapshot.memory = snapshot.memory.with(std::move(ranges), file.order());
  return unless_lost(lost, records.size(), "ranges");
}

Status read_memory_info(File& file, Bytes stream, Snapshot& snapshot) {
  using wire::MemoryInfo;
  // Linux's maps say the same, and have names.
  if (!snapshot.mappings.empty()) return {};
  FWK_TRY(const auto regions, file.sized_list<MemoryInfo>(stream));
  snapshot.mappings.reserve(regions.size());
  AddressSpace& space = snapshot.process.address_space.emplace();
  for (const MemoryInfo& region : regions) {
    if (region.state == MemoryInfo::kFree) {
      space.largest_free_block = std::max(space.largest_free_block, region.region_size);
      if (region.region_size < (1 << 20)) space.in_small_free_blocks += region.region_size;
      continue;
    }
    const uint32_t protection = region.state == MemoryInfo::kCommitted ? region.protection : 0;
    if ((protection & MemoryInfo::kWriteCombine) != 0) space.write_combined += region.region_size;
    snapshot.mappings.push_back({.address = region.base_address,
                                 .size = region.region_size,
                                 .readable = (protection & MemoryInfo::kAnyRead) != 0,
                                 .writable = (protection & MemoryInfo::kAnyWrite) != 0,
                                 .executable = (protection & MemoryInfo::kAnyExecute) != 0,
                                 .guard = (protection & MemoryInfo::kGuard) != 0});
  }
  std::ranges::sort(snapshot.mappings, {}, &Mapping::address);
  return {};
}

}  // namespace fwk::snapshot::minidump

#include "snapshot/listing/listers.h"

namespace fwk::snapshot::listing {
namespace {

void list_contents(const Listing& listing, uint64_t rva, uint64_t size) {
  if (!listing.brief) {
    const std::optional<Bytes> bytes = listing.file.bytes_to_copy(rva, size);
    listing.out.print("{}\n", bytes ? "Memory" : "No memory");
    if (bytes) listing.out.hex_dump(*bytes);
  }
  listing.out.print("\n");
}

}  // namespace

Status list_memory(const Listing& listing, Bytes stream) {
  FWK_TRY(const auto ranges, listing.file.counted_list<wire::MemoryDescriptor>(stream));
  listing.entries("MinidumpMemoryList", "region_count", "region", ranges,
                  [&](const wire::MemoryDescriptor& range) {
                    listing.out.print("MINIDUMP_MEMORY_DESCRIPTOR\n");
                    listing.out.fields(range, {21});
                    list_contents(listing, range.memory.rva, range.memory.data_size);
                  });
  return {};
}

Status list_memory64(const Listing& listing, Bytes stream) {
  FWK_TRY(const auto list, listing.file.record<wire::Memory64Header>(stream));
  FWK_TRY(const auto ranges, listing.file.records<wire::MemoryDescriptor64>(
                                 stream.subspan(wire::kSize<wire::Memory64Header>), list.count));
  uint64_t rva = list.base_rva;
  listing.entries("MinidumpMemory64List", "region_count", "region", ranges,
                  [&](const wire::MemoryDescriptor64& range) {
                    listing.out.print(
                        "MINIDUMP_MEMORY_DESCRIPTOR64\n  start_of_memory_range = {:#x}\n  "
                        "memory.data_size      = {:#x}\n",
                        range.start_of_memory_range, range.data_size);
                    list_contents(listing, std::exchange(rva, rva + range.data_size),
                                  range.data_size);
                  });
  return {};
}

Status list_memory_info(const Listing& listing, Bytes stream) {
  FWK_TRY(const auto regions, listing.file.sized_list<wire::MemoryInfo>(stream));
  listing.entries("MinidumpMemoryInfoList", "region_count", "region", regions,
                  [&](const wire::MemoryInfo& region) {
                    listing.out.print("MINIDUMP_MEMORY_INFO\n");
                    listing.out.fields(region, {21});
                    listing.out.print("\n");
                  });
  return {};
}

}  // namespace fwk::snapshot::listing

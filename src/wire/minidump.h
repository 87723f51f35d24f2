#pragma once

// The records of a minidump's container and main streams. Fields have the names that the format's
// other tools print. An RVA is an offset from the start of the file.

#include <array>
#include <cstdint>

#include "wire/record.h"

namespace fwk::wire {

struct Header {
  static constexpr uint32_t kSignature = 0x504d444d;
  static constexpr uint32_t kVersion = 0xa793;

  uint32_t signature, version, stream_count, stream_directory_rva, checksum, time_date_stamp;
  uint64_t flags;
  FWK_RECORD(signature, version, stream_count, stream_directory_rva, checksum, time_date_stamp,
             flags)
};

struct Location {
  uint32_t data_size, rva;
  FWK_RECORD(data_size, rva)
};

struct DirectoryEntry {
  uint32_t stream_type;
  Location location;
  FWK_RECORD(stream_type, location)
};

struct MemoryDescriptor {
  uint64_t start_of_memory_range;
  Location memory;
  FWK_RECORD(start_of_memory_range, memory)
};

/// The ranges' bytes lie back to back from `base_rva`.
struct Memory64Header {
  uint64_t count, base_rva;
  FWK_RECORD(count, base_rva)
};

struct MemoryDescriptor64 {
  uint64_t start_of_memory_range, data_size;
  FWK_RECORD(start_of_memory_range, data_size)
};

/// Opens a list whose entries may grow. Where `count` has 64 bits, its other half follows.
struct SizedListHeader {
  uint32_t size_of_header, size_of_entry, count;
  FWK_RECORD(size_of_header, size_of_entry, count)
};

struct MemoryInfo {
  static constexpr uint32_t kCommitted = 0x1000;
  static constexpr uint32_t kFree = 0x10000;
  static constexpr uint32_t kAnyRead = 0xee;
  static constexpr uint32_t kAnyWrite = 0xcc;
  static constexpr uint32_t kAnyExecute = 0xf0;
  static constexpr uint32_t kGuard = 0x100;
  static constexpr uint32_t kWriteCombine = 0x400;

  uint64_t base_address, allocation_base;
  uint32_t allocation_protection, padding1;
  uint64_t region_size;
  uint32_t state, protection, _type, padding2;
  FWK_RECORD(base_address, allocation_base, allocation_protection, padding1, region_size, state,
             protection, _type, padding2)
};

struct Thread {
  uint32_t thread_id, suspend_count, priority_class, priority;
  uint64_t teb;
  MemoryDescriptor stack;
  Location thread_context;
  FWK_RECORD(thread_id, suspend_count, priority_class, priority, teb, stack, thread_context)
};

struct ThreadName {
  uint32_t thread_id;
  uint64_t name_rva;
  FWK_RECORD(thread_id, name_rva)
};

struct Halves {
  uint32_t high, low;
  FWK_RECORD(high, low)
};

struct VersionInfo {
  static constexpr uint32_t kSignature = 0xfeef04bd;
  static constexpr uint32_t kVersion = 0x10000;

  uint32_t signature, struct_version;
  Halves file_version, product_version;
  uint32_t file_flags_mask, file_flags, file_os, file_type, file_subtype;
  Halves file_date;
  FWK_RECORD(signature, struct_version, file_version, product_version, file_flags_mask, file_flags,
             file_os, file_type, file_subtype, file_date)
};

struct Module {
  uint64_t base_of_image;
  uint32_t size_of_image, checksum, time_date_stamp, module_name_rva;
  VersionInfo version_info;
  Location cv_record, misc_record;
  std::array<uint8_t, 16> padding;
  FWK_RECORD(base_of_image, size_of_image, checksum, time_date_stamp, module_name_rva, version_info,
             cv_record, misc_record, padding)
};

struct UnloadedModule {
  uint64_t base_of_image;
  uint32_t size_of_image, checksum, time_date_stamp, module_name_rva;
  FWK_RECORD(base_of_image, size_of_image, checksum, time_date_stamp, module_name_rva)
};

struct Guid {
  uint32_t data1;
  uint16_t data2, data3;
  std::array<uint8_t, 8> data4;
  FWK_RECORD(data1, data2, data3, data4)
};

/// The PDB's path follows. Apple's modules use it too, with their UUID.
struct CodeViewPdb70 {
  static constexpr uint32_t kSignature = 0x53445352;

  uint32_t cv_signature;
  Guid signature;
  uint32_t age;
  FWK_RECORD(cv_signature, signature, age)
};

/// The PDB's path follows.
struct CodeViewPdb20 {
  static constexpr uint32_t kSignature = 0x3031424e;

  uint32_t cv_signature, offset, signature, age;
  FWK_RECORD(cv_signature, offset, signature, age)
};

/// The build id follows.
struct CodeViewElf {
  static constexpr uint32_t kSignature = 0x4270454c;

  uint32_t cv_signature;
  FWK_RECORD(cv_signature)
};

struct ExceptionRecord {
  uint32_t exception_code, exception_flags;
  uint64_t exception_record, exception_address;
  uint32_t number_parameters, padding;
  std::array<uint64_t, 15> exception_information;
  FWK_RECORD(exception_code, exception_flags, exception_record, exception_address,
             number_parameters, padding, exception_information)
};

struct ExceptionStream {
  uint32_t thread_id, padding;
  ExceptionRecord exception_record;
  Location thread_context;
  FWK_RECORD(thread_id, padding, exception_record, thread_context)
};

/// `cpu` opens with the vendor on x86, and with the CPUID and hardware capabilities on ARM.
struct SystemInfo {
  uint16_t processor_architecture, processor_level, processor_revision;
  uint8_t number_of_processors, product_type;
  uint32_t major_version, minor_version, build_number, platform_id, csd_version_rva;
  uint16_t suite_mask, padding;
  std::array<uint32_t, 6> cpu;
  FWK_RECORD(processor_architecture, processor_level, processor_revision, number_of_processors,
             product_type, major_version, minor_version, build_number, platform_id, csd_version_rva,
             suite_mask, padding, cpu)
};

static_assert(kSize<Header> == 32);
static_assert(kSize<MemoryInfo> == 48);
static_assert(kSize<Thread> == 48);
static_assert(kSize<Module> == 108);
static_assert(kSize<ExceptionStream> == 168);
static_assert(kSize<SystemInfo> == 56);

}  // namespace fwk::wire

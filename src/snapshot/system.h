#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "stack/cpu.h"

namespace fwk::snapshot {

enum class Os : uint8_t {
  kUnknown,
  kWindows,
  kMacos,
  kIos,
  kLinux,
  kAndroid,
  kSolaris,
  kPs3,
  kNacl,
  kFuchsia,
};

struct OsVersion {
  uint32_t major = 0;
  uint32_t minor = 0;
  uint32_t build = 0;
};

/// The processor's own account of itself. What the writer left out is zero or empty.
struct CpuModel {
  /// On x86 the family; on ARM the architecture's version.
  uint16_t level = 0;
  /// On x86 the model in the high byte and the stepping in the low.
  uint16_t revision = 0;
  /// "GenuineIntel". Only for 32-bit x86, since amd64 dumps from Windows keep other data there.
  std::string vendor;
  uint32_t arm_cpuid = 0;
  uint32_t arm_hwcaps = 0;
  std::optional<uint64_t> microcode_version;
};

struct Gpu {
  std::string version;
  std::string vendor;
  std::string renderer;
};

/// The Linux distribution.
struct LsbRelease {
  std::string id;
  std::string release;
  std::string codename;
  std::string description;
};

struct System {
  Os os = Os::kUnknown;
  stack::Cpu cpu = stack::Cpu::kUnknown;
  uint32_t cpu_count = 0;
  /// A minidump's own numbers for `os` and `cpu`, to show when those are unknown.
  uint32_t raw_platform = 0;
  uint16_t raw_architecture = 0;
  /// None in microdumps and core files. Breakpad's Linux client writes 0.0.0.
  std::optional<OsVersion> os_version;
  /// A service pack, build name or `uname` line, as written; a microdump's whole version.
  std::optional<std::string> os_extra;
  CpuModel cpu_model;
  Gpu gpu;
  std::optional<LsbRelease> lsb_release;
};

}  // namespace fwk::snapshot

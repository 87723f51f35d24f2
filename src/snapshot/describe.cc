#include "snapshot/describe.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"

namespace fwk::snapshot {
namespace {

// The Main ID Register has the implementer in its top byte, and the part in bits 4 to 15.
std::string arm_vendor(uint32_t cpuid) {
  switch (cpuid >> 24) {
    case 'A': return "ARM";
    case 'Q': return "Qualcomm";
    case 'V': return "Marvell";
    case 'i': return "Intel/Marvell";
    default: return fmt::format("vendor({:#x})", cpuid >> 24);
  }
}

std::string arm_part(uint32_t cpuid) {
  const uint32_t part = cpuid >> 4 & 0xfff;
  if (cpuid >> 24 == 'Q' && part == 0x00f) return "Scorpion";
  if (cpuid >> 24 == 'Q' && part == 0x06f) return "Krait";
  // ARM's own cores spell their names in their part numbers.
  switch (cpuid >> 24 == 'A' ? part : 0) {
    case 0x926:
    case 0x946:
    case 0x966: return fmt::format("ARM{:x}", part);
    case 0xb02: return "ARM11-MPCore";
    case 0xb36:
    case 0xb56:
    case 0xb76: return fmt::format("ARM11{:x}", part & 0xff);
    case 0xc05:
    case 0xc08:
    case 0xc09:
    case 0xc0f: return fmt::format("Cortex-A{}", part & 0xf);
    case 0xc14:
    case 0xc15: return fmt::format("Cortex-R{}", part & 0xf);
    default: return fmt::format("part({:#x})", cpuid & 0xff00fff0);
  }
}

std::string arm_description(const CpuModel& model) {
  std::string text = fmt::format("ARMv{}", model.level);
  if (model.arm_cpuid != 0)
    text += fmt::format(" {} {}", arm_vendor(model.arm_cpuid), arm_part(model.arm_cpuid));
  // The bits of Linux's AT_HWCAP, from the lowest.
  std::string_view features =
      "swp half thumb 26bit fastmult fpa vfpv2 edsp java iwmmxt crunch thumbee neon vfpv3 vfpv3d16 "
      "tls vfpv4 idiva idivt";
  std::string_view separator = " features: ";
  for (uint32_t bits = model.arm_hwcaps; !features.empty(); bits >>= 1) {
    const std::string_view feature = take_until(features, ' ');
    if ((bits & 1) != 0) text.append(std::exchange(separator, ",")).append(feature);
  }
  return text;
}

}  // namespace

std::string describe_cpu(const System& system) {
  const CpuModel& model = system.cpu_model;
  if (system.cpu == stack::Cpu::kArm) return arm_description(model);
  if (system.cpu != stack::Cpu::kX86 && system.cpu != stack::Cpu::kAmd64) return "";
  return fmt::format("{}{}family {} model {} stepping {}", model.vendor,
                     model.vendor.empty() ? "" : " ", model.level, model.revision >> 8,
                     model.revision & 0xff);
}

bool packs_versions(Os os) {
  return os == Os::kWindows || os == Os::kMacos || os == Os::kIos;
}

std::string describe_version(const LoadedModule& module, bool is_packed) {
  if (!module.version) return "";
  const auto [high, low, product_high, product_low] = *module.version;
  return is_packed ? fmt::format("{}.{}.{}.{}", high >> 16, high & 0xffff, low >> 16, low & 0xffff)
                   : fmt::format("{}.{}.{}.{}", high, low, product_high, product_low);
}

}  // namespace fwk::snapshot

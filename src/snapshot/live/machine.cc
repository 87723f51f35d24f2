#include "snapshot/live/machine.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "snapshot/linux.h"
#include "wire/minidump_codes.h"

namespace fwk::snapshot::live {
namespace {

// The others repeat it, and on a large machine take the kernel long to produce.
std::string first_processor_info() {
  std::string text(8192, '\0');
  const Result<InputFile> file = open_regular_file("/proc/cpuinfo");
  const Result<size_t> size = file ? read_at(file->fd.get(), 0, text) : file.error();
  return text.substr(0, size ? std::min(*size, text.find("\n\n") + 1) : 0);
}

uint32_t number_in(std::string_view text) {
  return parse_integer<uint32_t>(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

}  // namespace

void describe_machine(stack::Cpu cpu, wire::DumpContents& dump) {
  wire::SystemInfo& system = dump.system;
  system.platform_id = wire::kPlatformLinux;
  system.processor_architecture = wire::architecture_of(cpu);
  system.number_of_processors = std::min<long>(sysconf(_SC_NPROCESSORS_ONLN), UINT8_MAX);

  utsname kernel{};
  uname(&kernel);
  std::string_view release = kernel.release;
  for (uint32_t* part : {&system.major_version, &system.minor_version, &system.build_number}) {
    *part = number_in(take_until(release, '.'));
  }
  dump.os_extra =
      fmt::format("{} {} {} {}", kernel.sysname, kernel.release, kernel.version, kernel.machine);

  std::string info = first_processor_info();
  system.processor_level =
      number_in(proc_value(info, "cpu family")) + number_in(proc_value(info, "CPU architecture"));
  system.processor_revision =
      number_in(proc_value(info, "model")) << 8 | number_in(proc_value(info, "stepping"));
  proc_value(info, "vendor_id").copy(reinterpret_cast<char*>(system.cpu.data()), 12);
  dump.plain_streams.push_back({wire::kLinuxCpuInfo, std::move(info)});

  if (Result<std::string> distribution = read_file("/etc/os-release")) {
    dump.plain_streams.push_back({wire::kLinuxLsbRelease, *std::move(distribution)});
  }
}

}  // namespace fwk::snapshot::live

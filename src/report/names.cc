#include "report/names.h"

#include <fmt/core.h>

#include "base/text.h"
#include "snapshot/describe.h"

namespace fwk::report {
namespace {

using snapshot::Os;
using stack::Cpu;

constexpr std::string_view kZeroDebugId = "000000000000000000000000000000000";

/// "Linux 4.9.60 #1 SMP Mon Nov 6 2017 x86_64 Linux/GNU", less the system and the machine.
std::string_view kernel_version(std::string_view uname) {
  const auto drop_last_word = [&] { uname = uname.substr(0, uname.rfind(' ')); };
  take_until(uname, ' ');
  if (uname.ends_with(" Linux/GNU")) drop_last_word();
  drop_last_word();
  return uname;
}

std::string_view register_list(Cpu cpu) {
  switch (cpu) {
    case Cpu::kX86: return "eip esp ebp ebx esi edi eax ecx edx eflags";
    case Cpu::kArm: return "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r12 fp sp lr pc";
    case Cpu::kMips:
    case Cpu::kMips64: return "gp sp fp ra pc s0 s1 s2 s3 s4 s5 s6 s7";
    default: return "";
  }
}

}  // namespace

std::string os_name(const snapshot::System& system) {
  switch (system.os) {
    case Os::kWindows: return "Windows NT";
    case Os::kMacos: return "Mac OS X";
    case Os::kIos: return "iOS";
    case Os::kLinux: return "Linux";
    case Os::kAndroid: return "Android";
    case Os::kSolaris: return "Solaris";
    case Os::kPs3: return "PS3";
    case Os::kNacl: return "NaCl";
    case Os::kFuchsia: return "Fuchsia";
    default: return fmt::format("{:#010x}", system.raw_platform);
  }
}

std::string os_version(const snapshot::System& system, Dialect dialect) {
  std::string extra = system.os_extra.value_or("");
  if (!system.os_version) return extra;
  const auto [major, minor, build] = *system.os_version;
  const std::string number = fmt::format("{}.{}.{}", major, minor, build);
  if (dialect == Dialect::kBreakpad) return system.os_extra ? number + ' ' + extra : number;
  if (system.os == Os::kLinux && number == "0.0.0" && contains(extra, " ")) {
    return std::string(kernel_version(extra));
  }
  return trim(extra).empty() ? number : fmt::format("{} {}", number, trim(extra));
}

std::string cpu_name(const snapshot::System& system) {
  if (system.cpu == Cpu::kUnknown) return fmt::format("{:#06x}", system.raw_architecture);
  return std::string(stack::facts_of(system.cpu).name);
}

std::string cpu_description(const snapshot::Snapshot& snapshot) {
  return snapshot.format == snapshot::Format::kMinidump ? describe_cpu(snapshot.system) : "";
}

std::string module_version(const snapshot::System& system, const snapshot::LoadedModule& module,
                           Dialect dialect) {
  return describe_version(module, dialect == Dialect::kBreakpad || packs_versions(system.os));
}

std::string_view debug_id_of(const snapshot::LoadedModule& module, Dialect dialect) {
  if (!module.identity.debug_id.empty()) return module.identity.debug_id;
  const bool is_absent = module.id_source == snapshot::IdSource::kNone;
  return is_absent && dialect == Dialect::kBreakpad ? "" : kZeroDebugId;
}

std::optional<std::string> breakpad_reason(const snapshot::Snapshot& snapshot) {
  const std::optional<snapshot::Exception>& exception = snapshot.exception;
  if (snapshot.format == snapshot::Format::kMicrodump) return exception ? exception->name : "";
  if (!exception) return std::nullopt;
  return reason_of(snapshot.system, *exception, Dialect::kBreakpad);
}

std::string assertion_text(const snapshot::Assertion& assertion) {
  using Kind = snapshot::Assertion::Kind;
  std::string text = fmt::format("Unknown assertion type {:#010x}", assertion.raw_kind);
  if (assertion.kind == Kind::kInvalidParameter)
    text = "Invalid parameter passed to library function";
  if (assertion.kind == Kind::kPureVirtualCall) text = "Pure virtual function called";
  if (!assertion.expression.empty()) text += ' ' + assertion.expression;
  if (!assertion.function.empty()) text += " in function " + assertion.function;
  if (!assertion.file.empty()) text += ", in file " + assertion.file;
  if (assertion.line != 0) text += fmt::format(" at line {}", assertion.line);
  return text;
}

std::optional<uint64_t> uptime_of(const snapshot::Snapshot& snapshot) {
  const std::optional<uint64_t> start = snapshot.process.start_time;
  if (!start) return std::nullopt;
  return snapshot.time > *start ? snapshot.time - *start : 0;
}

std::vector<NamedRegister> shown_registers(Cpu cpu, Dialect dialect) {
  const stack::CpuFacts& facts = stack::facts_of(cpu);
  std::vector<std::string_view> names(facts.registers.begin(), facts.registers.end());
  if (!register_list(cpu).empty()) names = split(register_list(cpu), ' ');
  if (cpu == Cpu::kArm64) {
    names[facts.fp] = "fp";
    names[facts.link] = "lr";
  }
  std::vector<NamedRegister> shown;
  for (const std::string_view name : names) {
    const bool is_short = name == "eflags" && dialect == Dialect::kBreakpad;
    shown.push_back({is_short ? "efl" : name, *stack::find_register(cpu, name)});
  }
  return shown;
}

}  // namespace fwk::report

#include <algorithm>
#include <tuple>

#include "base/path.h"
#include "report/human_parts.h"
#include "report/names.h"
#include "report/summary.h"

namespace fwk::report {
namespace {

// In the order of `AccessKind` and of `Inconsistency`.
constexpr std::string_view kAccessWords[] = {"Read", "Write", "ReadWrite"};
constexpr std::string_view kInconsistencyWords[] = {
    "The reason is a division by zero, but the instruction does not divide",
    "The reason is a privileged instruction, but the instruction needs no privilege",
    "The reason is a non-canonical address, but the instruction's addresses are canonical",
    "The reason is an access violation, but the memory allows the access",
    "The instruction does not make the access that the reason gives"};

/// The modules without symbols that frames are in: the crashing thread's, or else any thread's.
void write_missing_symbols(const Report& report, Output& out) {
  const std::optional<size_t> crashing = report.snapshot.requesting_thread;
  std::vector<bool> is_listed(report.snapshot.modules.size());
  std::string_view heading = crashing ? "Symbols are missing for these modules on its stack:\n"
                                      : "Symbols are missing for these modules on its stacks:\n";
  for (size_t position = 0; position < report.walk.threads.size(); ++position) {
    if (crashing && position != crashing) continue;
    for (const unwind::Frame& frame : report.walk.threads[position]) {
      if (frame.module == nullptr || frame.symbol) continue;
      auto listed = is_listed[frame.module - report.snapshot.modules.data()];
      if (listed) continue;
      listed = true;
      if (symbol_status(report, *frame.module).loaded) continue;
      const stack::Module& module = frame.module->identity;
      out << std::exchange(heading, "") << "  " << Shown{base_name(module.code_file)};
      if (module.debug_id.empty()) {
        out << " (the dump has no debug id for it)\n";
      } else {
        out << " (" << Shown{module.debug_file} << '/' << Shown{module.debug_id} << ")\n";
      }
    }
  }
  if (heading.empty() && !report.searched_for_symbols) {
    out << "No symbol folder was given: name one after the dump.\n";
  }
}

void write_system(const snapshot::Snapshot& snapshot, Dialect dialect, Output& out) {
  const snapshot::System& system = snapshot.system;
  out << "Operating system: " << os_name(system) << "\n                  "
      << Shown{os_version(system, dialect)} << "\nCPU: " << cpu_name(system) << '\n';
  const std::string description = cpu_description(snapshot);
  if (!description.empty()) out << "     " << Shown{description} << '\n';
  out << "     " << system.cpu_count << (system.cpu_count == 1 ? " CPU\n" : " CPUs\n");
  if (const auto& lsb = system.lsb_release; lsb && dialect == Dialect::kRustMinidump) {
    out << "Linux " << Shown{lsb->id} << ' ' << Shown{lsb->release} << " - " << Shown{lsb->codename}
        << " (" << Shown{lsb->description} << ")\n";
  }
  const snapshot::Gpu& gpu = system.gpu;
  if (!gpu.version.empty() || !gpu.vendor.empty() || !gpu.renderer.empty()) {
    out << "\nGPU: " << Shown{gpu.version} << "\n     " << Shown{gpu.vendor} << "\n     "
        << Shown{gpu.renderer} << '\n';
  } else if (dialect == Dialect::kBreakpad) {
    out << "\nGPU: UNKNOWN\n";
  }
  out << '\n';
}

void write_instruction(const Instruction& instruction, unsigned digits, Output& out) {
  constexpr std::string_view kInGuard = "     This address falls in a likely guard page.\n";
  out << "Crashing instruction: `" << instruction.text << "`\n";
  if (const auto& accesses = instruction.accesses) {
    out << (accesses->empty() ? "No memory accessed by instruction\n"
                              : "Memory accessed by instruction:\n");
    size_t number = 0;
    for (const Access& access : *accesses) {
      out << "  " << number++ << ". Address: " << Hex(access.address, digits)
          << "\n     Size: " << access.size << '\n'
          << (access.in_guard_page ? kInGuard : "")
          << "     Access type: " << kAccessWords[static_cast<size_t>(access.kind)] << '\n';
    }
  }
  if (!instruction.jumps) out << "No instruction pointer update by instruction\n";
  if (const auto& target = instruction.jump_target) {
    out << "Instruction pointer update done by instruction:\n  Address: "
        << Hex(target->address, digits) << '\n'
        << (target->in_guard_page ? kInGuard : "");
  }
}

void write_bit_flips(const Report& report, Output& out) {
  std::vector<BitFlip> flips = report.crash->bit_flips;
  std::ranges::sort(flips, {}, [](const BitFlip& flip) {
    return std::tuple(-flip.confidence, flip.address, flip.source);
  });
  if (!flips.empty()) out << "Crashing address may be the result of a flipped bit:\n";
  size_t number = 0;
  for (const BitFlip& flip : flips) {
    out << "  " << number++ << ". Valid address: ";
    if (flip.source)
      out << stack::facts_of(report.snapshot.system.cpu).registers[*flip.source] << '=';
    out << Hex(flip.address, address_digits(report)) << fmt::format(" ({:.3f})\n", flip.confidence);
  }
}

void write_analysis(const Report& report, Output& out) {
  const Crash& crash = *report.crash;
  const unsigned digits = address_digits(report);
  out << "Crash reason:  " << crash.reason << "\nCrash address: " << Hex(crash.address, digits);
  if (crash.is_non_canonical) {
    out << " **\n    ** Non-canonical address detected: " << Hex(*crash.bad_address, digits);
  } else if (crash.null_offset) {
    out << " **\n    ** Null pointer detected with offset: " << Hex(*crash.null_offset, digits);
  }
  out << '\n';
  if (crash.instruction) write_instruction(*crash.instruction, digits, out);
  write_bit_flips(report, out);
  if (!crash.inconsistencies.empty()) out << "Crash is inconsistent:\n";
  for (const Inconsistency each : crash.inconsistencies) {
    out << "  " << kInconsistencyWords[static_cast<size_t>(each)] << '\n';
  }
}

void write_breakpad_crash(const Report& report, const std::string& reason, Output& out) {
  out << "Crash reason:  " << Shown{reason}
      << "\nCrash address: " << Hex(report.crash ? report.crash->address : 0) << '\n';
  const auto& exception = report.snapshot.exception;
  if (!exception || exception->parameters.empty()) return;
  out << "Crash parameters:\n";
  for (const uint64_t value : exception->parameters)
    out << "    value: " << Hex(value, 16) << "  description: \n";
}

void write_mac_notes(const snapshot::Process& process, Output& out) {
  const auto number = [&](std::string_view name, uint64_t value) {
    if (value != 0) out << "    " << name << ": " << Hex(value) << '\n';
  };
  const auto text = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) out << "    " << name << ": " << Shown{value} << '\n';
  };
  if (process.mac_crash_info) {
    out << "Mac Crash Info:\n";
    size_t index = 0;
    for (const snapshot::MacCrashRecord& record : *process.mac_crash_info) {
      out << "  Record " << index++ << '\n';
      number("thread", record.thread);
      number("dialog mode", record.dialog_mode);
      number("abort_cause", record.abort_cause);
      text("module", record.module);
      text("message", record.message);
      text("signature string", record.signature);
      text("backtrace", record.backtrace);
      text("message2", record.message2);
    }
    out << '\n';
  }
  if (process.mac_boot_args) out << "Mac Boot Args: " << Shown{*process.mac_boot_args} << "\n\n";
}

}  // namespace

void write_opening(const Report& report, Output& out) {
  out << Shown{what_happened(report)} << '\n';
  const std::string where = where_it_happened(report);
  if (!where.empty()) out << "Where: " << Shown{where} << ".\n";
  for (const std::string& finding : findings_of(report)) out << Shown{finding} << '\n';
  write_missing_symbols(report, out);
  for (const std::string& warning : warnings_of(report))
    out << "Warning: " << Shown{warning} << '\n';
  out << '\n';
}

void write_heading(const Report& report, const HumanOptions& options, Output& out) {
  const snapshot::Snapshot& snapshot = report.snapshot;
  const bool is_breakpad = options.dialect == Dialect::kBreakpad;
  write_system(snapshot, options.dialect, out);
  if (report.crash && !is_breakpad) {
    write_analysis(report, out);
  } else if (const auto reason = breakpad_reason(snapshot)) {
    write_breakpad_crash(report, *reason, out);
  } else {
    out << "No crash\n";
  }
  if (snapshot.assertion)
    out << "Assertion: " << Shown{assertion_text(*snapshot.assertion)} << '\n';
  if (!is_breakpad) write_mac_notes(snapshot.process, out);
  const std::optional<uint64_t> uptime = uptime_of(snapshot);
  out << "Process uptime: ";
  uptime ? out << *uptime << " seconds\n" : out << "not available\n";
  if (is_breakpad) return;
  out << '\n';
  if (const auto count = snapshot.process.linux_map_count)
    out << "Linux memory map count: " << *count << "\n\n";
}

}  // namespace fwk::report

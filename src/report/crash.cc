#include "report/crash.h"

#include <algorithm>

#include "report/bad_address.h"

namespace fwk::report {
namespace {

using snapshot::Snapshot;

/// Further from a null base than this, the "offset" is a pointer and the "base" a zero index.
constexpr uint64_t kLargestOffset = uint64_t{1} << 32;

std::optional<Instruction> decode(const Snapshot& snapshot, const snapshot::Registers& registers) {
  std::optional<Instruction> instruction;
  const stack::Cpu cpu = snapshot.system.cpu;
  if (cpu == stack::Cpu::kX86 || cpu == stack::Cpu::kAmd64)
    instruction = decode_x86(snapshot, registers);
  if (cpu == stack::Cpu::kArm64) instruction = decode_arm64(snapshot, registers);
  if (instruction && instruction->accesses) {
    for (Access& access : *instruction->accesses) {
      access.in_guard_page = is_in_guard_page(snapshot, access.address);
    }
  }
  if (instruction && instruction->jump_target) {
    Access& target = *instruction->jump_target;
    target.in_guard_page = is_in_guard_page(snapshot, target.address);
  }
  return instruction;
}

/// The first of the instruction's accesses and its jump for which `test` holds.
template <typename Test>
const Access* find_access(const Crash& crash, Test test) {
  if (!crash.instruction || !crash.instruction->accesses) return nullptr;
  for (const Access& access : *crash.instruction->accesses) {
    if (test(access)) return &access;
  }
  const std::optional<Access>& target = crash.instruction->jump_target;
  return target && test(*target) ? &*target : nullptr;
}

/// What Windows says that a refused access was.
std::optional<AccessKind> reported_access(const Snapshot& snapshot) {
  const snapshot::Exception& exception = *snapshot.exception;
  if (snapshot.system.os != snapshot::Os::kWindows || exception.parameters.empty() ||
      (exception.code != kWindowsAccessViolation && exception.code != kWindowsInPageError)) {
    return std::nullopt;
  }
  switch (static_cast<uint32_t>(exception.parameters[0])) {
    case 0: return AccessKind::kRead;
    case 1: return AccessKind::kWrite;
    case 8: return AccessKind::kExecute;
    default: return std::nullopt;
  }
}

void find_refused_access(const Snapshot& snapshot, std::optional<uint64_t> pc, Crash& crash) {
  const auto at_crash_address = [&](const Access& access) { return access.covers(crash.address); };
  const Access* access = nullptr;
  switch (crash.fault) {
    case Fault::kGeneralProtection:
      access = find_access(crash, [](const Access& each) { return !is_canonical(each.address); });
      crash.is_non_canonical = access != nullptr;
      // Windows gives the same report for a real access to the last byte of memory.
      if (access == nullptr && crash.address != 0) access = find_access(crash, at_crash_address);
      if (access == nullptr) {
        access = find_access(crash, [](const Access& each) {
          return each.size >= 16 && each.address % each.size != 0;
        });
        if (access != nullptr) crash.fault = Fault::kMisaligned;
      }
      if (access == nullptr) return;
      crash.bad_address = access->address;
      crash.bad_access = access->kind;
      break;
    case Fault::kBadAccess:
    case Fault::kPageUnavailable:
    case Fault::kMisaligned:
      // Windows gives a misaligned access the address of its instruction.
      if (crash.fault == Fault::kMisaligned && crash.address == pc) return;
      crash.bad_address = crash.address;
      crash.bad_access = reported_access(snapshot);
      access = find_access(crash, at_crash_address);
      // Some writers leave the address out.
      if (access == nullptr && crash.address == 0 && crash.address != pc) {
        access = find_access(crash, [](const Access& each) { return each.has_null_base; });
      }
      if (!crash.bad_access && access != nullptr) crash.bad_access = access->kind;
      if (!crash.bad_access && crash.address == pc) crash.bad_access = AccessKind::kExecute;
      break;
    default: return;
  }
  if (access != nullptr && access->has_null_base &&
      std::min(access->address, -access->address) < kLargestOffset) {
    crash.null_offset = access->address;
  }
}

const snapshot::LoadedModule* unloaded_at(const Snapshot& snapshot,
                                          std::optional<uint64_t> address) {
  if (!address || snapshot.module_at(*address) != nullptr) return nullptr;
  // Memory that is in use again, by a JIT or the heap, no longer stands for the module.
  if (allows(snapshot.mapping_at(*address), AccessKind::kRead)) return nullptr;
  const auto found = std::ranges::find_if(
      snapshot.unloaded_modules, [&](const auto& module) { return module.contains(*address); });
  return found == snapshot.unloaded_modules.end() ? nullptr : &*found;
}

void explain_bad_address(const Snapshot& snapshot, const snapshot::Registers& registers,
                         Crash& crash) {
  const stack::CpuFacts& cpu = stack::facts_of(snapshot.system.cpu);
  const uint64_t address = *crash.bad_address;
  crash.in_guard_page |= is_in_guard_page(snapshot, address);
  crash.poison = poison_near(address, cpu.word_size, kNullPageEnd);
  if (crash.unloaded_module == nullptr) crash.unloaded_module = unloaded_at(snapshot, address);

  const auto sp = registers.get(cpu.sp);
  // Windows has a code of its own for this, and Apple's systems may call it a bus error.
  crash.is_stack_overflow = sp && snapshot.system.os != snapshot::Os::kWindows &&
                            crash.fault != Fault::kMisaligned && !crash.is_non_canonical &&
                            crash.bad_access != AccessKind::kExecute &&
                            is_past_stack_end(snapshot, *sp, address);
  const bool is_explained =
      crash.null_offset || crash.is_stack_overflow || crash.fault == Fault::kMisaligned;
  if (!is_explained) crash.bit_flips = find_bit_flips(snapshot, registers, crash);
}

std::vector<Inconsistency> find_inconsistencies(const Snapshot& snapshot,
                                                std::optional<uint64_t> pc, const Crash& crash) {
  const std::optional<Instruction>& instruction = crash.instruction;
  const bool is_x86 = instruction && snapshot.system.cpu != stack::Cpu::kArm64;
  if (is_x86 && crash.fault == Fault::kIntegerDivision && !instruction->divides) {
    return {Inconsistency::kNoDivision};
  }
  // The rest need the detail that only Windows gives.
  if (snapshot.system.os != snapshot::Os::kWindows) return {};
  const bool knows_accesses = is_x86 && instruction->accesses;
  if (is_x86 && crash.fault == Fault::kPrivilegedInstruction && !instruction->is_privileged) {
    return {Inconsistency::kNotPrivileged};
  }
  if (knows_accesses && crash.fault == Fault::kStackOverflow && instruction->accesses->empty()) {
    return {Inconsistency::kAccessIsNotMade};
  }
  if (knows_accesses && crash.fault == Fault::kGeneralProtection && !crash.bad_address &&
      !instruction->may_need_alignment && !instruction->is_privileged &&
      (!instruction->jumps || instruction->jump_target)) {
    return {Inconsistency::kAddressIsCanonical};
  }

  const std::optional<AccessKind> kind = reported_access(snapshot);
  if (crash.fault != Fault::kBadAccess || !kind) return {};
  const auto is_refused = [&](const Access& access) {
    return access.covers(crash.address) &&
           (access.kind == kind || access.kind == AccessKind::kReadWrite);
  };
  // A read of the instruction's own address is the fetch of that instruction.
  const bool is_made = crash.address == pc ||
                       (kind != AccessKind::kExecute && find_access(crash, is_refused) != nullptr);
  std::vector<Inconsistency> found;
  if (knows_accesses && !is_made) found.push_back(Inconsistency::kAccessIsNotMade);
  if (allows(snapshot.mapping_at(crash.address), *kind))
    found.push_back(Inconsistency::kAccessIsAllowed);
  return found;
}

}  // namespace

std::optional<Crash> analyse_crash(const Snapshot& snapshot, Depth depth) {
  if (!snapshot.exception) return std::nullopt;
  const snapshot::Exception& exception = *snapshot.exception;
  Crash crash{.reason = reason_of(snapshot.system, exception, Dialect::kRustMinidump),
              .fault = fault_of(snapshot.system, exception),
              .address = address_of(snapshot.system, exception)};
  if (depth == Depth::kReason) return crash;
  crash.is_stack_overflow = crash.fault == Fault::kStackOverflow;
  crash.in_guard_page = crash.fault == Fault::kGuardPage;

  snapshot::Registers registers;
  if (snapshot.requesting_thread) {
    registers = snapshot.threads[*snapshot.requesting_thread].registers.value_or(registers);
  }
  const auto pc = registers.get(stack::facts_of(snapshot.system.cpu).pc);
  crash.instruction = decode(snapshot, registers);
  crash.unloaded_module = unloaded_at(snapshot, pc);
  find_refused_access(snapshot, pc, crash);
  if (crash.bad_address) explain_bad_address(snapshot, registers, crash);
  crash.inconsistencies = find_inconsistencies(snapshot, pc, crash);
  return crash;
}

}  // namespace fwk::report

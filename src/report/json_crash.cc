#include "report/json_parts.h"
#include "report/names.h"

namespace fwk::report {
namespace {

// In the order of `AccessKind` and of `Inconsistency`.
constexpr std::string_view kAccessNames[] = {"read", "write", "readwrite"};
constexpr std::string_view kInconsistencyNames[] = {
    "int_div_by_zero_not_possible", "priv_instruction_crash_without_priv_instruction",
    "non_canonical_address_falsely_reported", "access_violation_when_access_allowed",
    "crashing_access_not_found_in_memory_accesses"};

void write_adjusted_address(const Crash& crash, ReportJson& json) {
  if (!crash.is_non_canonical && !crash.null_offset) return json.value(nullptr);
  json.object([&] {
    if (crash.is_non_canonical) json.address_member("address", crash.bad_address);
    json.member("kind", crash.is_non_canonical ? "non-canonical" : "null-pointer");
    if (!crash.is_non_canonical) json.address_member("offset", crash.null_offset);
  });
}

void write_access(const Access& access, ReportJson& json) {
  const bool is_jump = access.kind == AccessKind::kExecute;
  json.object([&] {
    if (!is_jump) json.member("access_type", kAccessNames[static_cast<size_t>(access.kind)]);
    json.address_member("address", access.address);
    if (access.in_guard_page) json.member("is_likely_guard_page", true);
    if (!is_jump) json.member("size", access.size);
  });
}

void write_bit_flip(const stack::CpuFacts& cpu, const BitFlip& flip, ReportJson& json) {
  json.object([&] {
    json.address_member("address", flip.address);
    json.member("confidence", double{flip.confidence});
    json.key("details");
    json.object([&] {
      json.member("is_null", flip.address == 0);
      json.member("nearby_registers", flip.nearby_registers);
      json.member("poison_registers", flip.poison_registers);
      json.member("was_low", flip.was_low);
      json.member("was_non_canonical", flip.was_non_canonical);
    });
    json.text_or_null("source_register", flip.source ? cpu.registers[*flip.source] : "");
  });
}

}  // namespace

void write_crash_info(const Report& report, ReportJson& json) {
  const snapshot::Snapshot& snapshot = report.snapshot;
  const Crash no_crash;
  const Crash& crash = report.crash ? *report.crash : no_crash;
  const Instruction no_instruction;
  const Instruction& instruction = crash.instruction ? *crash.instruction : no_instruction;
  const auto access = [&](const Access& each) { write_access(each, json); };

  json.begin_object();
  json.address_member("address", report.crash ? std::optional(crash.address) : std::nullopt);
  json.key("adjusted_address");
  write_adjusted_address(crash, json);
  json.text_or_null("assertion", snapshot.assertion ? assertion_text(*snapshot.assertion) : "");
  json.optional_member("crash_inconsistencies", report.crash, [&](const Crash&) {
    json.array(crash.inconsistencies, [&](Inconsistency each) {
      json.value(kInconsistencyNames[static_cast<size_t>(each)]);
    });
  });
  json.member("crashing_thread", snapshot.requesting_thread);
  json.text_or_null("instruction", instruction.text);
  json.optional_member("instruction_pointer_update", instruction.jump_target, access);
  json.optional_member("memory_accesses", instruction.accesses,
                       [&](const auto& accesses) { json.array(accesses, access); });
  json.optional_member("possible_bit_flips", crash.bit_flips.empty() ? nullptr : &crash.bit_flips,
                       [&](const auto& flips) {
                         json.array(flips, [&](const BitFlip& flip) {
                           write_bit_flip(stack::facts_of(snapshot.system.cpu), flip, json);
                         });
                       });
  json.text_or_null("type", crash.reason);
  json.end_object();
}

}  // namespace fwk::report

#include "debuginfo/unwind/tables.h"

namespace fwk::debuginfo::unwind {
namespace {

/// What a row costs of the allowance: it can repeat every rule of its CIE.
constexpr uint64_t kRowCost = 64;

/// Apple's `__eh_frame` for x86 has the numbers of esp and ebp the other way round.
cfi::Row with_stack_registers_swapped(cfi::Row row) {
  if (row.cfa.number == 4 || row.cfa.number == 5) row.cfa.number ^= 1;
  std::swap(row.registers[4], row.registers[5]);
  return row;
}

}  // namespace

Status read_call_frames(const Object& object, cfi::Flavor flavor, Records& records,
                        Workspace& workspace) {
  const bool is_eh_frame = flavor == cfi::Flavor::kEhFrame;
  const Section* section = object.find(is_eh_frame ? "eh_frame" : "debug_frame");
  if (section == nullptr) return {};
  FWK_TRY(const Unpacked table, unpack(*section));
  workspace.earn(table.bytes.size());
  const bool is_swapped = is_eh_frame && object.identity.format == Format::kMachO &&
                          object.identity.cpu == stack::Cpu::kX86;
  cfi::FdeReader reader(table.bytes, is_eh_frame ? section->address : 0, object.layout, flavor);
  while (const std::optional<cfi::Fde> fde = reader.next()) {
    const Span code = object.code_span({fde->start, fde->start + fde->size});
    if (code.empty()) continue;
    cfi::RowReader rows(*fde);
    while (rows.next() && workspace.spend(kRowCost)) {
      const cfi::Row& row = is_swapped ? with_stack_registers_swapped(rows.row()) : rows.row();
      if (rows.start() == fde->start) {
        records.begin(code, row, {fde->cie.return_address_column, fde->cie.is_signal_frame});
      } else {
        records.change(code.start + (rows.start() - fde->start), row);
      }
    }
    // The last good rules do not hold past damage. An empty row fails, as it should.
    if (!rows.ok() && rows.start() > fde->start && !workspace.is_overspent()) {
      records.change(code.start + (rows.start() - fde->start), {});
    }
  }
  records.end_table();
  return {};
}

}  // namespace fwk::debuginfo::unwind

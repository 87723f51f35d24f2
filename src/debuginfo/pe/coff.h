#pragma once

#include <cstdint>
#include <string_view>

#include "debuginfo/model/object.h"

// What PE files and their PDBs have in common.

namespace fwk::debuginfo::pe {

struct SectionHeader {
  char name[8];
  uint32_t size;
  uint32_t offset;
  uint32_t stored_size;
  uint32_t file_offset;
  uint32_t unused[3];
  uint32_t flags;

  bool is_code() const { return (flags & 0x20000020) != 0; }
};
static_assert(sizeof(SectionHeader) == 40);

/// Sets the operating system, the processor and the layout from an IMAGE_FILE_MACHINE_* code.
void set_machine(Object& object, uint16_t machine);

/// A symbol without the marks of a calling convention: x86 spells `f` as `_f`, `_f@8` or `@f@8`,
/// where the number is the size of its parameters.
Symbol undecorated(uint64_t offset, std::string_view name, stack::Cpu cpu);

}  // namespace fwk::debuginfo::pe

#pragma once

#include <cstdint>
#include <vector>

#include "cfi/table.h"
#include "debuginfo/model/section.h"

namespace fwk::debuginfo::elf {

/// An ELF file's tables, in one form for both word sizes and byte orders.
struct Headers {
  struct SymbolSection {
    Bytes entries;
    Bytes names;
  };

  cfi::Layout layout;
  uint16_t machine = 0;
  /// An object file, whose addresses are not settled.
  bool is_relocatable = false;
  uint64_t base = 0;
  /// Made from the segments if the file has no section table.
  std::vector<Section> sections;
  std::vector<SymbolSection> symbol_sections;
  Bytes build_id;
  std::string_view soname;
};

Result<Headers> read_headers(Bytes file);

}  // namespace fwk::debuginfo::elf

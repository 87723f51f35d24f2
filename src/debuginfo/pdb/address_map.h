#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "debuginfo/model/span.h"

namespace fwk::debuginfo::pdb {

/// A PDB's records give the linker's addresses. A tool may have moved the code about since, as
/// Microsoft's does for Windows itself, and left a table of the moves (OMAP).
class AddressMap {
 public:
  /// Some of the linker's offsets, and where they start now.
  struct Move : Span {
    uint64_t target;
  };

  AddressMap() = default;
  /// `sections` are the linker's section headers.
  AddressMap(Bytes sections, Bytes moves);

  /// The linker's offset for a place in one of its code sections, which count from one.
  std::optional<uint64_t> code_offset(uint16_t section, uint32_t offset) const;

  /// What became of a span of the linker's, piece by piece.
  std::vector<Move> moves_of(Span span) const;

 private:
  /// Empty for one that is not code.
  std::vector<Span> sections_;
  std::vector<Move> moves_;
};

}  // namespace fwk::debuginfo::pdb

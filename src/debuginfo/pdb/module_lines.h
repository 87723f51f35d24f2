#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "debuginfo/model/function.h"
#include "debuginfo/pdb/address_map.h"
#include "debuginfo/pdb/module_list.h"

namespace fwk::debuginfo::pdb {

/// The source lines of one object file, in the linker's offsets.
class ModuleLines {
 public:
  /// `strings` is the PDB's table of names.
  ModuleLines(const ModuleRecords& module, Bytes strings, const AddressMap& addresses,
              Workspace& workspace);

  /// Sorted and disjoint. Inlined code has the line of the outermost call.
  const std::vector<SourceSpan>& lines() const { return lines_; }

  /// The lines of a function's code at one place where it was inlined, sorted and disjoint. Their
  /// offsets count from one of the `pieces` of the outer function, and at first from `piece`.
  std::vector<SourceSpan> inlined_lines(uint32_t function_id, ByteReader annotations,
                                        const std::vector<Span>& pieces, size_t piece);

 private:
  struct Beginning {
    uint32_t file = 0;
    uint32_t line = 0;
  };

  TextId file(uint32_t checksum_offset);
  void read_lines(ByteReader reader, const AddressMap& addresses);
  void read_beginnings(ByteReader reader);

  Bytes strings_;
  Workspace& workspace_;
  Bytes checksums_;
  std::unordered_map<uint32_t, TextId> files_;
  /// Where each function that is inlined begins, by its id.
  std::unordered_map<uint32_t, Beginning> beginnings_;
  std::vector<SourceSpan> lines_;
};

}  // namespace fwk::debuginfo::pdb

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "debuginfo/dwarf/unit.h"
#include "debuginfo/model/function.h"

namespace fwk::debuginfo::dwarf {

/// A unit's table of source lines, and its list of source files.
class LineTable {
 public:
  /// `unit` must outlive it. A unit with no table gives an empty one.
  explicit LineTable(const Unit& unit);

  /// False if the table is damaged. What came before the damage is kept.
  bool ok() const { return ok_; }

  /// Sorted and disjoint, and without the code that the linker discarded.
  const std::vector<SourceSpan>& lines() const { return lines_; }

  /// The whole path of the file with that number.
  TextId file(uint64_t number);

 private:
  struct SourceFile {
    std::string_view name;
    uint64_t folder = 0;
    std::optional<TextId> path;
  };

  /// How a table's instructions are coded.
  struct Coding {
    Encoding encoding;
    uint8_t instruction_size = 0;
    int8_t line_base = 0;
    uint8_t line_range = 0;
    uint8_t first_special = 0;
    Bytes operand_counts;
  };

  Coding read_header(ByteReader& table);
  void read_old_files(ByteReader& header);
  std::vector<SourceFile> read_paths(ByteReader& header, Bytes header_bytes,
                                     Encoding encoding) const;
  void run(ByteReader& program, const Coding& coding);
  void sort_lines();

  const Unit& unit_;
  bool ok_ = true;
  /// The first folder is where the compiler ran.
  std::vector<SourceFile> folders_;
  std::vector<SourceFile> files_;
  std::vector<SourceSpan> lines_;
};

}  // namespace fwk::debuginfo::dwarf

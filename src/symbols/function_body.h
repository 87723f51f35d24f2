#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "symbols/tables.h"

namespace fwk::symbols {

/// Turns the line and INLINE records of a function into rows and scopes. A malformed line costs
/// only itself. One decoder serves many functions, reusing its memory.
class BodyDecoder {
 public:
  /// Decodes only what covers `size` bytes at `begin`, an offset in the function: a walk needs one
  /// address, and most of the work is then skipped.
  void decode(const RangeEntry& function, std::string_view text, uint32_t begin, uint32_t size);

  const std::vector<Row>& rows() const { return rows_; }
  const std::vector<Scope>& scopes() const { return scopes_; }

 private:
  /// A line record, or one range of an INLINE record. Its addresses count from the function's
  /// start.
  struct Piece {
    uint32_t start;
    uint32_t end;
    /// 0 for a line record, and from 1 for each depth of inlining.
    uint32_t level;
    uint32_t line;
    uint32_t file;
    uint32_t origin;
  };

  /// The piece that holds the current address at one level, and the scope made for it.
  struct Level {
    const Piece* piece = nullptr;
    uint32_t scope = kNone;
  };

  void add_line(std::string_view line);
  bool add_inline(std::string_view fields_text, bool has_call_file);
  bool place(uint64_t address, uint64_t size, Piece& piece) const;
  void make_rows();
  uint32_t add_row(uint32_t position);

  RangeEntry function_;
  uint64_t wanted_begin_ = 0;
  uint64_t wanted_end_ = 0;
  std::vector<Piece> pieces_;
  std::vector<Level> levels_;
  std::vector<Row> rows_;
  std::vector<Scope> scopes_;
};

}  // namespace fwk::symbols

#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "debuginfo/model/span.h"

namespace fwk::debuginfo {

/// A linker's name for some code. Its text lives as long as the object that gave it.
struct Symbol {
  enum class Binding : uint8_t { kGlobal, kWeak, kLocal };

  uint64_t offset = 0;
  /// 0 if it is not known.
  uint64_t size = 0;
  std::string_view name;
  Binding binding = Binding::kGlobal;
  uint32_t parameter_size = 0;
};

/// The symbols of all of a module's files.
class SymbolTable {
 public:
  /// Takes a compiler's suffix for a part or a copy, such as `.cold`, off the name.
  void add(Symbol symbol);
  /// Notes that a function, named or not, begins here. A symbol with no size ends at the next.
  void add_boundary(uint64_t offset) { boundaries_.push_back(offset); }

  /// Call it between the last addition and the first question.
  void finish();

  /// In order of address and, at each address, with the name that people know best first.
  std::span<const Symbol> all() const { return symbols_; }
  std::span<const Symbol> starting_in(Span span) const;
  std::span<const Symbol> at(uint64_t offset) const { return starting_in({offset, offset + 1}); }

 private:
  std::vector<Symbol> symbols_;
  std::vector<uint64_t> boundaries_;
};

}  // namespace fwk::debuginfo

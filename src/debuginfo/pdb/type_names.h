#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "debuginfo/model/section.h"

namespace fwk::debuginfo::pdb {

/// One of CodeView's records: of a type, or of a symbol.
struct Record {
  uint16_t kind = 0;
  ByteReader fields;
};

inline Record read_record(ByteReader& reader) {
  ByteReader fields = reader.section(reader.u16());
  const uint16_t kind = fields.u16();
  return {kind, fields};
}

/// A PDB names a function without its parameters. This spells them out from the function's type,
/// as Mozilla's `dump_syms` does. Any thread may use it.
class TypeNames {
 public:
  /// The streams of types (TPI) and of ids (IPI).
  TypeNames(Unpacked types, Unpacked ids) : types_(std::move(types)), ids_(std::move(ids)) {}

  /// `(int, char const*) const`; empty if `type` is not a function's.
  std::string parameters(uint32_t type) const;

  /// The type of the function with that id.
  uint32_t type_of_function(uint32_t id) const;

  /// Its whole name, with scope and parameters; empty if there is no such function.
  std::string function(uint32_t id) const;

 private:
  class Table {
   public:
    explicit Table(Unpacked stream);
    /// Of kind 0 if there is none.
    Record at(uint32_t index) const;

   private:
    Unpacked stream_;
    uint32_t first_index_ = 0;
    std::vector<uint32_t> offsets_;
  };

  class Printer;

  Table types_;
  Table ids_;
};

}  // namespace fwk::debuginfo::pdb

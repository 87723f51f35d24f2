#pragma once

#include <vector>

#include "debuginfo/model/function.h"
#include "debuginfo/model/symbol_table.h"
#include "debuginfo/pdb/address_map.h"
#include "debuginfo/pdb/type_names.h"

namespace fwk::debuginfo::pdb {

/// What every object file's part of a PDB draws on.
struct SharedTables {
  const TypeNames& types;
  Bytes strings;
  const AddressMap& addresses;
  const SymbolTable& symbols;
  Workspace& workspace;
};

/// The functions of one object file, from the two parts of its stream.
std::vector<Function> read_module_functions(Bytes symbols, Bytes subsections,
                                            const SharedTables& tables);

}  // namespace fwk::debuginfo::pdb

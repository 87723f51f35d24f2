#pragma once

#include <vector>

#include "debuginfo/model/function.h"
#include "debuginfo/model/symbol_table.h"
#include "debuginfo/pdb/address_map.h"
#include "debuginfo/pdb/module_list.h"
#include "debuginfo/pdb/type_names.h"

namespace fwk::debuginfo::pdb {

/// What every object file's part of a PDB draws on.
struct SharedTables {
  const TypeNames& types;
  Bytes strings;
  const AddressMap& addresses;
  const ModuleList& modules;
  const SymbolTable& symbols;
  Workspace& workspace;
};

std::vector<Function> read_module_functions(const ModuleRecords& module,
                                            const SharedTables& tables);

}  // namespace fwk::debuginfo::pdb

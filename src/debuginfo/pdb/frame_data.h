#pragma once

#include <string>

#include "debuginfo/model/workspace.h"
#include "debuginfo/pdb/address_map.h"

namespace fwk::debuginfo::pdb {

/// The STACK WIN lines for x86's two tables: frame data, whose programs are in `strings`, and the
/// older FPO records.
std::string frame_data_lines(Bytes frame_data, Bytes fpo, Bytes strings,
                             const AddressMap& addresses, Workspace& workspace);

}  // namespace fwk::debuginfo::pdb

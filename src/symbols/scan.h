#pragma once

#include "base/file.h"
#include "base/result.h"
#include "symbols/tables.h"

namespace fwk::symbols {

/// Finds the records of a `.sym` file, on all cores, decoding no more than their addresses and ids.
Result<Tables<Owned>> scan_records(const InputFile& file);

}  // namespace fwk::symbols

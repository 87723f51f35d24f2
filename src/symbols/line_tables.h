#pragma once

#include "base/file.h"
#include "symbols/tables.h"

namespace fwk::symbols {

/// Deepens scanned tables to IndexDepth::kLines, on all cores.
void add_line_tables(const InputFile& file, Tables<Owned>& tables);

}  // namespace fwk::symbols

#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/file.h"
#include "base/result.h"
#include "symbols/tables.h"

// The stored form of an index. docs/formats.md describes it.

namespace fwk::symbols {

/// The file appears whole or not at all, so any number of processes may write it at once.
Status write_index(const std::string& path, const FileStamp& source, const Tables<Viewed>& tables);

/// None unless `stored` is a whole index, of this version, of that state of the symbol file.
std::optional<Tables<Viewed>> read_index(Bytes stored, const FileStamp& source);

}  // namespace fwk::symbols

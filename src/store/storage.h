#pragma once

#include <memory>
#include <string>

#include "store/archive.h"
#include "store/catalog.h"
#include "store/data_folder.h"
#include "store/index.h"

namespace fwk::store {

/// All that one server keeps.
struct Storage {
  /// Locks the folder, and recovers from however the last server ended.
  static Result<Storage> open(const std::string& path);

  std::string spool_path(std::string_view id) const;

  /// A local path for `ReportFile::open`, for a report that the catalog lists.
  Result<std::string> raw_path(std::string_view id) const;

  DataFolder folder;
  UniqueFd lock;
  std::unique_ptr<Catalog> catalog;
  std::unique_ptr<Archive> archive;
  std::unique_ptr<Index> index;
};

}  // namespace fwk::store

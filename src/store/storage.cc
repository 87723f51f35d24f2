#include "store/storage.h"

#include <filesystem>

namespace fwk::store {
namespace {

/// A spooled report that the catalog lists may have been acknowledged. No other has been.
Status recover_spool(const Storage& storage) {
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(storage.folder.spool(), failure)) {
    const std::string id = entry.path().filename();
    const Result<ReportNumber> listed = number_of(*storage.catalog, id);
    if (listed) {
      FWK_CHECK(storage.raw_path(id));
    } else if (listed.error().kind == ErrorKind::kNotFound) {
      std::filesystem::remove_all(entry.path(), failure);
    } else {
      return listed.error();
    }
  }
  return {};
}

}  // namespace

Result<Storage> Storage::open(const std::string& path) {
  FWK_TRY(const DataFolder folder, DataFolder::open(path));
  Storage storage{folder};
  FWK_TRY(storage.lock, folder.lock());
  FWK_TRY(storage.catalog, open_sqlite_catalog(folder.catalog()));
  FWK_CHECK(make_folders(folder.spool(), Durability::kSynced));
  storage.archive = open_file_archive(folder.raw(), folder.processed());
  FWK_TRY(storage.index, open_duckdb_index(folder.search()));
  FWK_CHECK(recover_spool(storage));
  FWK_CHECK(release_all(*storage.catalog));
  if (storage.index->is_new()) FWK_CHECK(enqueue_all(*storage.catalog, Priority::kBulk));
  return storage;
}

std::string Storage::spool_path(std::string_view id) const {
  return fmt::format("{}/{}", folder.spool(), id);
}

Result<std::string> Storage::raw_path(std::string_view id) const {
  // A report is listed just before it leaves the spool, and stays there if the disk is full.
  std::string spooled = spool_path(id);
  if (stamp_of(spooled) && !archive->adopt(id, spooled) && stamp_of(spooled)) return spooled;
  return archive->raw_path(id);
}

}  // namespace fwk::store

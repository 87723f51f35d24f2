#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/atomic_file.h"
#include "base/result.h"
#include "query/value.h"

namespace fwk::store {

/// One row of a result. A null reads as zero or as empty text.
struct Row {
  std::vector<query::Value> cells;

  int64_t integer(size_t column) const;
  double number(size_t column) const;
  std::string text(size_t column) const;
};

using Rows = std::vector<Row>;
using Arguments = std::vector<query::Value>;

/// Runs SQL that SQLite and PostgreSQL both take, with parameters `$1`, `$2` and so on. The text
/// of a statement is a constant: each is prepared once and kept.
class Sql {
 public:
  virtual ~Sql() = default;
  virtual Result<Rows> run(std::string_view statement, const Arguments& arguments = {}) = 0;
};

/// The list of reports, the queue, accounts and notes. Any thread may use it, and other processes
/// may have it open too.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Reads without waiting for writers.
  virtual Result<Rows> read(std::string_view statement, const Arguments& arguments = {}) = 0;

  /// Runs `work` as one transaction, which is undone if it fails. Intake waits meanwhile, so keep
  /// it to a few thousand rows.
  virtual Status transact(Durability durability, const std::function<Status(Sql&)>& work) = 0;

  /// One statement as a transaction that is on disk when it returns.
  Result<Rows> write(std::string_view statement, const Arguments& arguments = {});

  /// Writes a consistent copy to a new SQLite file.
  virtual Status copy_to(const std::string& path) = 0;

  /// Empty if it was never set.
  Result<std::string> setting(std::string_view name);
  Status set(std::string_view name, std::string_view value);
};

/// Creates the file or brings its tables up to date. Refuses one from a later release.
Result<std::unique_ptr<Catalog>> open_sqlite_catalog(const std::string& path);

/// The same, for any back end. `serial` declares a primary key that counts up and is never reused.
Status migrate(Catalog& catalog, std::string_view serial);

}  // namespace fwk::store

#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "service/symbols/batch.h"

namespace fwk::service {

/// Uploads that take several requests, as in `sym_upload`'s second protocol. Each has a secret key,
/// and is dropped if an hour passes between its steps. Any thread may use it.
class PendingUploads {
 public:
  struct Upload {
    SymbolBatch batch;
    std::optional<SymbolBatch::Received> file;
  };

  static std::string new_key();

  Status put(const std::string& key, Upload upload);

  /// While one request has an upload, no other can.
  Result<Upload> take(const std::string& key);

 private:
  struct Waiting {
    Upload upload;
    std::chrono::steady_clock::time_point lapses;
  };

  void drop_lapsed();

  std::mutex mutex_;
  std::map<std::string, Waiting> waiting_;
};

}  // namespace fwk::service

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace fwk::store {

/// Holds raw reports and processed crashes, by crash id. Any thread may use it.
class Archive {
 public:
  virtual ~Archive() = default;

  /// Takes over a finished report's file from the spool. After a crash or a power cut the report
  /// is in one place or the other.
  virtual Status adopt(std::string_view id, const std::string& spooled) = 0;

  /// A local path for `ReportFile::open`.
  virtual Result<std::string> raw_path(std::string_view id) = 0;

  /// Derived, so a power cut may lose or damage what was written just before it.
  virtual Status put_processed(std::string_view id, std::string_view packed) = 0;
  virtual Result<std::string> processed(std::string_view id) = 0;

  /// Succeeds if the report is already gone.
  virtual Status remove(std::string_view id) = 0;
};

/// A file for each report, under `<folder>/<day>/<first two digits>/`.
std::unique_ptr<Archive> open_file_archive(std::string raw_folder, std::string processed_folder);

/// Where that archive keeps `id`.
std::string archived_path(std::string_view folder, std::string_view id);

/// A processed crash's JSON in its stored form, and back.
std::string pack_document(std::string_view json);
Result<std::string> unpack_document(std::string_view packed);

}  // namespace fwk::store

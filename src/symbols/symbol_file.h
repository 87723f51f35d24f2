#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "stack/module.h"
#include "symbols/resolution.h"

namespace fwk::symbols {

/// What the MODULE and INFO records at the top of a `.sym` file say. What they lack is empty.
struct Header {
  std::string os;
  std::string cpu;
  stack::Module module;
  std::string url;
};

/// Reads the header from the first few kilobytes of a file.
Header parse_header(std::string_view start);

/// How much a file can tell, to choose between two of one id.
struct Contents {
  uint64_t functions = 0;
  uint64_t publics = 0;
  uint64_t source_files = 0;
  uint64_t inline_origins = 0;
  uint64_t unwind_ranges = 0;
  /// Of the records that the index holds. Others are found bad only when they are used.
  uint64_t malformed_records = 0;
};

enum class IndexDepth {
  kRecords,  ///< Where each record is. Quick to build; a function is decoded when first asked for.
  kLines,    ///< Every function decoded too, for callers that look up addresses by the thousand.
};

/// A Breakpad `.sym` file, read through an index. Any thread may use it.
class SymbolFile {
 public:
  /// Uses the index kept in `index_folder`, or builds one and keeps it there if it can. With an
  /// empty `index_folder` nothing is kept. kInvalid means that the file is not symbols at all.
  static Result<std::unique_ptr<SymbolFile>> open(const std::string& path,
                                                  const std::string& index_folder,
                                                  IndexDepth depth = IndexDepth::kRecords);

  const Header& header() const;
  Contents contents() const;

  /// Fills `result`, whose memory is reused. False if no FUNC or PUBLIC record has the address.
  bool resolve(stack::ModuleOffset offset, Resolution& result) const;
};

}  // namespace fwk::symbols

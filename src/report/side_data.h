#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace fwk::report {

/// What a report's annotations add to its dump.
struct SideData {
  /// For a module's file name, the subject of the certificate that signed it.
  std::map<std::string, std::string, std::less<>> signers;
  std::optional<uint64_t> microcode_version;
  std::map<uint32_t, std::string> thread_names;
};

/// Reads a JSON object of annotations, as `--evil-json` and `--raw-json` take it.
Result<SideData> parse_side_data(std::string_view json);

}  // namespace fwk::report

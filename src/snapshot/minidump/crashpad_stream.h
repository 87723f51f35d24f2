#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "snapshot/minidump/file.h"
#include "wire/minidump_extras.h"

namespace fwk::snapshot::minidump {

struct CrashpadAnnotation {
  std::string_view name;
  std::string_view value;
  uint16_t type = wire::CrashpadObject::kText;
};

struct CrashpadModuleAnnotations {
  uint32_t module_index = 0;
  uint32_t version = 0;
  std::vector<std::string_view> unnamed;
  std::vector<CrashpadAnnotation> simple;
  std::vector<CrashpadAnnotation> objects;
};

/// Its text points into the file.
struct CrashpadStream {
  wire::CrashpadInfo info{};
  std::vector<CrashpadAnnotation> simple;
  std::vector<CrashpadModuleAnnotations> modules;
  /// Some part could not be read, and is left out.
  bool damaged = false;

  Status status() const { return damaged ? invalid("some annotations cannot be read") : Status(); }
};

Result<CrashpadStream> decode_crashpad_stream(File& file, Bytes stream);

}  // namespace fwk::snapshot::minidump

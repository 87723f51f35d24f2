#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace fwk::stack {

/// 128 bits that name something. `Tag` keeps the kinds of id apart.
template <typename Tag>
struct Id128 {
  std::array<uint8_t, 16> bytes{};

  auto operator<=>(const Id128&) const = default;
};

/// Names a binary by its content, as OpenTelemetry's profiler does. Stripping changes it.
using FileId = Id128<struct FileIdTag>;

/// What a stack is stored under. It never changes.
using StackKey = Id128<struct StackKeyTag>;

FileId file_id_of(Bytes file);

/// Breakpad's debug id: the GUID as upper-case hex, then the age. `guid` is 16 bytes, whose first
/// three fields are little-endian.
std::string debug_id_from_guid(Bytes guid, uint32_t age);

/// The debug id of an ELF file: its build id, cut or padded to 16 bytes and read as a GUID.
std::string debug_id_from_build_id(Bytes build_id);

/// What stands in for a missing build id: a fold of the start of the `.text` section.
std::array<uint8_t, 16> build_id_from_text_section(Bytes text);

/// The usual spelling of a debug id typed in any letter case, with or without dashes.
std::optional<std::string> normal_debug_id(std::string_view text);

}  // namespace fwk::stack

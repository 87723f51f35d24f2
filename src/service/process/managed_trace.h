#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "stack/stack.h"

namespace fwk::service {

/// An exception from a managed runtime, without its message, which can hold anything.
struct ManagedTrace {
  std::string type;
  stack::Stack stack;
  /// The type, then a line for each frame in Java's style.
  std::string text;
  bool is_printed_by_java = false;
};

/// Reads a trace as Java, .NET, V8 or Python prints it. None if it has no frame.
std::optional<ManagedTrace> parse_managed_trace(std::string_view text);

/// Reads the `JavaException` annotation, which is JSON.
std::optional<ManagedTrace> parse_java_exception(std::string_view json);

}  // namespace fwk::service

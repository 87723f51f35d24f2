#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "stack/stack.h"

namespace fwk::stack {

enum class EventKind : uint8_t { kCrash, kHang, kCapture, kAllocation, kSample };

/// "crash", "hang", "capture", "allocation" or "sample".
std::string_view name_of(EventKind kind);
std::optional<EventKind> event_kind_named(std::string_view name);

using Annotations = std::map<std::string, std::string, std::less<>>;

/// What every raw report comes down to: a stack, a weight and some annotations.
struct Event {
  EventKind kind = EventKind::kCrash;
  std::chrono::sys_time<std::chrono::microseconds> time;
  /// How much the event stands for, in `unit`: occurrences, milliseconds of a hang, bytes.
  double weight = 1;
  std::string unit = "count";
  /// What the program called it, for a keyed capture.
  std::string key;
  Annotations annotations;
  Stack stack;
};

}  // namespace fwk::stack

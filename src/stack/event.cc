#include "stack/event.h"

#include <algorithm>
#include <array>

namespace fwk::stack {
namespace {

constexpr std::array<std::string_view, 5> kKindNames = {"crash", "hang", "capture", "allocation",
                                                        "sample"};

}  // namespace

std::string_view name_of(EventKind kind) {
  return kKindNames.at(static_cast<size_t>(kind));
}

std::optional<EventKind> event_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<EventKind>(found - kKindNames.begin());
}

}  // namespace fwk::stack

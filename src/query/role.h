#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fwk::query {

/// Each role may do all that those before it may.
enum class Role : uint8_t { kAnonymous, kViewer, kDeveloper, kAdmin };

inline constexpr std::array<std::string_view, 4> kRoleNames = {"anonymous", "viewer", "developer",
                                                               "admin"};

inline std::string_view name_of(Role role) {
  return kRoleNames.at(static_cast<size_t>(role));
}

/// A role that can be given to a token or an account.
inline std::optional<Role> role_named(std::string_view name) {
  const auto* found = std::find(kRoleNames.begin() + 1, kRoleNames.end(), name);
  if (found == kRoleNames.end()) return std::nullopt;
  return static_cast<Role>(found - kRoleNames.begin());
}

inline bool sees_protected(Role role) {
  return role >= Role::kDeveloper;
}

}  // namespace fwk::query

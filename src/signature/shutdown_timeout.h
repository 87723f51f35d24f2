#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fwk::signature {

/// Socorro's signature for Firefox's AsyncShutdownTimeout annotation; none where its code would
/// raise.
std::optional<std::string> shutdown_timeout_signature(std::string_view json);

}  // namespace fwk::signature

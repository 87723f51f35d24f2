#pragma once

#include <functional>

#include "base/json_tree.h"
#include "base/source.h"

namespace fwk::http {

/// Reads a Sentry envelope in constant memory, calling `read` with each item's header and content.
/// Its own errors start with "invalid_envelope".
Status read_envelope(Source& body, const std::function<Status(const JsonTree&, Source&)>& read);

}  // namespace fwk::http

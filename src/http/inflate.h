#pragma once

#include <memory>

#include "base/source.h"

namespace fwk::http {

/// Undoes gzip or zlib compression as it is read, in constant memory. Bad data gives an error that
/// starts with "bad_gzip".
std::unique_ptr<Source> inflated(Source& compressed);

/// The same if the content starts as gzip does; otherwise the content as it is.
Result<std::unique_ptr<Source>> inflated_if_gzip(Source& content);

}  // namespace fwk::http

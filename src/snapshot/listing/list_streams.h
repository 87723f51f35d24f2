#pragma once

#include <functional>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"

namespace fwk::snapshot {

using WriteText = std::function<Status(std::string_view)>;

/// Lists a minidump's header and streams field by field, as `minidump-stackwalk --dump` does.
/// `brief` leaves out the contents of memory. The text comes in pieces, since that of a large dump
/// would not fit in memory. A damaged stream is listed as one line that says so.
Status list_streams(Bytes bytes, bool brief, const WriteText& write);

}  // namespace fwk::snapshot

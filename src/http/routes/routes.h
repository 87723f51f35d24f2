#pragma once

#include "http/router.h"

namespace fwk::http {

/// Every route of the server, in the order in which they are tried.
const Routes& all_routes();

// Each is defined in the file of its name.
Routes intake_routes();
Routes crash_stats_routes();
Routes status_routes();

}  // namespace fwk::http

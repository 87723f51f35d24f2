#pragma once

namespace fwk::sdk {

/// From now on, a crash signal that would kill the process is reported first.
void catch_fatal_signals();

}  // namespace fwk::sdk

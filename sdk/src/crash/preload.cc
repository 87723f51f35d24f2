// Starts crash reporting in a program that `faultwake run` has preloaded this library into.

#include <cstdlib>

#include "crash/annotations.h"
#include "crash/client.h"
#include "crash/fatal_signals.h"
#include "crash/signal_stacks.h"
#include "wire/crash_request.h"

namespace fwk::sdk {
namespace {

[[gnu::constructor]] void start_reporting() {
  const char* address = secure_getenv(wire::kHandlerVariable);
  if (address == nullptr || !set_handler_address(address)) return;
  watch_runtime_messages();
  provide_signal_stacks();
  catch_fatal_signals();
}

}  // namespace
}  // namespace fwk::sdk

#pragma once

#include <span>

#include "wire/crash_request.h"

namespace fwk::sdk {

/// Prepares to note what the C and C++ runtimes say before they abort.
void watch_runtime_messages();

/// Safe in a signal handler.
std::span<const wire::AnnotationSlot> crash_annotations();

}  // namespace fwk::sdk

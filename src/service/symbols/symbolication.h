#pragma once

#include <span>
#include <string>

#include "locate/locator.h"
#include "service/symbols/symbolication_request.h"

namespace fwk::service {

// Each gives the JSON of the reply.

std::string symbolicate_v5(std::span<const SymbolicationJob> jobs, locate::Locator& locator);
std::string symbolicate_v4(const SymbolicationJob& job, locate::Locator& locator);

}  // namespace fwk::service

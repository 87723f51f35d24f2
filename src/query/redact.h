#pragma once

#include <string>

#include "base/json_tree.h"
#include "query/schema.h"

namespace fwk::query {

/// The part of a processed crash that anyone may see.
std::string public_processed_crash(const JsonTree& crash, const Schema& schema);

}  // namespace fwk::query

#pragma once

#include <map>
#include <string>
#include <vector>

#include "service/service.h"

namespace fwk::service {

/// Reports that a change of lists would take from one signature to another.
struct Move {
  std::string from;
  std::string to;
  std::vector<std::string> crash_ids;
};

struct Trial {
  int64_t matched = 0;
  int64_t tried = 0;
  /// Largest first.
  std::vector<Move> moves;
};

/// Signs the latest `most` reports that `filters` match with `lists` (each file's name and text) in
/// place of their product's additions. Nothing is changed.
Result<Trial> try_lists(Service& service, const Caller& caller, query::Parameters filters,
                        const std::map<std::string, std::string>& lists, int64_t most);

}  // namespace fwk::service

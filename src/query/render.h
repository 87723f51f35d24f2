#pragma once

#include <string>

#include "base/json_writer.h"
#include "query/search.h"

namespace fwk::query {

/// Super Search's reply.
void write_results(JsonWriter& json, const Search& search, const Results& results);

/// The hits as CSV with a header, in which no cell can run as a spreadsheet's formula.
std::string hits_as_csv(const Search& search, const Results& results);

/// The data dictionary, as `/api/SuperSearchFields/` gives it.
void write_fields(JsonWriter& json, const Schema& schema);

}  // namespace fwk::query

#include "service/toml.h"

#define TOML_EXCEPTIONS 0
#include <toml++/toml.h>

#include <sstream>

namespace fwk::service {

Result<JsonTree> parse_toml(std::string_view text) {
  const toml::parse_result parsed = toml::parse(text);
  if (!parsed) {
    return invalid("line {}: {}", parsed.error().source().begin.line, parsed.error().description());
  }
  std::ostringstream json;
  json << toml::json_formatter(parsed.table());
  return JsonTree::parse(json.str());
}

}  // namespace fwk::service

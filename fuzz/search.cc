// Super Search's parameters, one name=value a line.

#include "query/search.h"

#include "base/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fwk;
  static const query::Schema schema;
  query::Parameters parameters;
  for (std::string_view text = as_text({data, size}); !text.empty();) {
    std::string_view value = take_line(text);
    const std::string_view name = take_until(value, '=');
    parameters.emplace_back(name, value);
    query::version_order(value);
  }
  const auto search = query::parse_search(parameters, schema, {query::Role::kViewer});
  if (search && !search->protected_fields().empty()) __builtin_trap();
  return 0;
}

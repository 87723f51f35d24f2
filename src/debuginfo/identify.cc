#include "debuginfo/identify.h"

#include "debuginfo/formats.h"

namespace fwk::debuginfo {

bool looks_like_object(Bytes start) {
  return format_of(start).has_value();
}

Result<std::vector<Identity>> identify(Bytes file, std::string_view path) {
  FWK_TRY(const Objects objects, parse_objects(file, path));
  std::vector<Identity> identities;
  identities.reserve(objects.size());
  for (const auto& object : objects) identities.push_back(object->identity);
  return identities;
}

}  // namespace fwk::debuginfo

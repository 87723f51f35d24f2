#include "base/result.h"

#include <cerrno>
#include <system_error>

namespace fwk {

Error Error::about(std::string_view subject) const {
  return error(kind, "{}: {}", subject, message);
}

Error errno_error(std::string_view action, std::string_view subject) {
  const int number = errno;
  const bool absent = number == ENOENT || number == ENOTDIR || number == ENAMETOOLONG;
  return error(absent ? ErrorKind::kNotFound : ErrorKind::kUnavailable, "{} {}: {}", action,
               subject, std::generic_category().message(number));
}

}  // namespace fwk

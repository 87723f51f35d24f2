#include "service/log.h"

#include <unistd.h>

#include <array>
#include <map>
#include <mutex>

#include "base/file.h"
#include "base/json_writer.h"
#include "query/time.h"

namespace fwk::service {

void log(Level level, std::string_view message,
         std::initializer_list<std::pair<std::string_view, std::string_view>> details) {
  constexpr std::array<std::string_view, 3> kLevels = {"info", "warning", "error"};
  JsonWriter json;
  json.object([&] {
    json.member("time", query::format_time(query::now()));
    json.member("level", kLevels.at(static_cast<size_t>(level)));
    json.member("message", message);
    for (const auto& [name, value] : details) json.member(name, value);
  });
  std::ignore = write_all(STDERR_FILENO, as_bytes(std::string(json.text()) + '\n'), "the log");
}

bool logged(std::string_view activity, const Status& outcome) {
  if (outcome) return true;
  static std::mutex mutex;
  static std::map<std::string, query::Micros, std::less<>> last_logged;
  const std::lock_guard lock(mutex);
  query::Micros& last = last_logged[std::string(activity)];
  if (query::now() - last > 10 * query::kSecond) {
    last = query::now();
    log(Level::kError, fmt::format("cannot {}", activity), {{"cause", outcome.error().message}});
  }
  return false;
}

}  // namespace fwk::service

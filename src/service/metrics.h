#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace fwk::service {

/// Numbers for Prometheus. Any thread may use it.
class Metrics {
 public:
  /// `labels` reads `result="accepted"`, and holds no text of a user's. A counter's name ends in
  /// `_total`.
  void add(std::string_view name, std::string_view labels = "", double amount = 1);
  void set(std::string_view name, std::string_view labels, double value);

  std::string as_text() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::map<std::string, double>> values_;
};

}  // namespace fwk::service

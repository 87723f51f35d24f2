#include "service/metrics.h"

#include <fmt/core.h>

namespace fwk::service {

void Metrics::add(std::string_view name, std::string_view labels, double amount) {
  const std::lock_guard lock(mutex_);
  values_[std::string(name)][std::string(labels)] += amount;
}

void Metrics::set(std::string_view name, std::string_view labels, double value) {
  const std::lock_guard lock(mutex_);
  values_[std::string(name)][std::string(labels)] = value;
}

std::string Metrics::as_text() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [name, series] : values_) {
    text += fmt::format("# TYPE faultwake_{} {}\n", name,
                        name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& [labels, value] : series) {
      text +=
          fmt::format("faultwake_{}{} {}\n", name, labels.empty() ? "" : '{' + labels + '}', value);
    }
  }
  return text;
}

}  // namespace fwk::service

#pragma once

#include <cstdint>

#include "base/source.h"

namespace fwk::http {

/// Counts a body's bytes, and fails past a limit.
class LimitedSource final : public Source {
 public:
  LimitedSource(Source& inner, uint64_t limit, uint64_t& count)
      : inner_(inner), limit_(limit), count_(count) {}

  static Error too_large(uint64_t limit) {
    return error(ErrorKind::kTooLarge, "the body is over the limit of {} bytes", limit);
  }

  Result<std::string_view> next() override {
    FWK_TRY(const std::string_view piece, inner_.next());
    count_ += piece.size();
    if (count_ > limit_) return too_large(limit_);
    return piece;
  }

 private:
  Source& inner_;
  const uint64_t limit_;
  uint64_t& count_;
};

}  // namespace fwk::http

#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace fwk {

/// Bytes that arrive in pieces, so that their total size costs no memory.
class Source {
 public:
  virtual ~Source() = default;

  /// The next piece, valid until the next call. It is empty at the end, and only there.
  virtual Result<std::string_view> next() = 0;

  /// Gives each remaining piece to `take`, which returns a Status.
  template <typename Take>
  Status for_each(Take&& take) {
    while (true) {
      FWK_TRY(const std::string_view piece, next());
      if (piece.empty()) return {};
      FWK_CHECK(take(piece));
    }
  }

  /// All that remains. Past `limit` bytes it fails with kTooLarge, naming `what`.
  Result<std::string> read_all(size_t limit, std::string_view what) {
    std::string all;
    FWK_CHECK(for_each([&](std::string_view piece) -> Status {
      if (piece.size() > limit - all.size()) {
        return error(ErrorKind::kTooLarge, "{} is over the limit of {} bytes", what, limit);
      }
      all += piece;
      return {};
    }));
    return all;
  }
};

/// Text that is already in memory, and must outlive this.
class TextSource final : public Source {
 public:
  explicit TextSource(std::string_view text) : text_(text) {}
  Result<std::string_view> next() override { return std::exchange(text_, {}); }

 private:
  std::string_view text_;
};

}  // namespace fwk

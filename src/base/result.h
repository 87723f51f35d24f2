#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

namespace fwk {

/// What a caller can do about an error.
enum class ErrorKind {
  kInvalid,      ///< The input is wrong, and trying again will not help.
  kNotFound,     ///< The thing does not exist.
  kTooLarge,     ///< The input is past a stated limit.
  kDenied,       ///< The caller may not do this.
  kUnavailable,  ///< The system or a service failed; it may work later.
};

/// A failure, with one line that tells a person its cause.
struct Error {
  ErrorKind kind = ErrorKind::kInvalid;
  std::string message;

  /// The same error, as "subject: message".
  [[nodiscard]] Error about(std::string_view subject) const;
};

template <typename... Args>
Error error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return {kind, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error invalid(fmt::format_string<Args...> format, Args&&... args) {
  return error(ErrorKind::kInvalid, format, std::forward<Args>(args)...);
}

/// The error that `errno` holds, as "action subject: reason".
Error errno_error(std::string_view action, std::string_view subject);

/// A value, or the error that took its place.
template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename U = T>
    requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Result> &&
             !std::is_same_v<std::remove_cvref_t<U>, Error>)
  Result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  const Error& error() const { return std::get<1>(state_); }

  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

 private:
  std::variant<T, Error> state_;
};

/// Success, written `{}`, or an error.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  const Error& error() const { return *error_; }

 private:
  std::optional<Error> error_;
};

}  // namespace fwk

/// Returns from the calling function if `outcome`, a Status or Result, is an error.
#define FWK_CHECK(outcome)                                            \
  do {                                                                \
    if (auto&& checked = (outcome); !checked) return checked.error(); \
  } while (false)

/// `FWK_TRY(auto file, open(path))` gives the value to `target`, or returns the error.
#define FWK_TRY(target, result) FWK_TRY_AS(FWK_JOIN(tried_, __COUNTER__), target, result)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` can be a declaration.
#define FWK_TRY_AS(name, target, result) \
  auto name = (result);                  \
  if (!name) return name.error();        \
  target = *std::move(name)
// NOLINTEND(bugprone-macro-parentheses)
#define FWK_JOIN(a, b) FWK_JOIN_EXPANDED(a, b)
#define FWK_JOIN_EXPANDED(a, b) a##b

#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

/// Makes a struct a record: its stored form is these fields, in order, with nothing between them.
/// Reading, writing and listing in either byte order all follow from this one list.
#define FWK_RECORD(...)                                         \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__; \
  constexpr void with_fields(auto&& visit) {                    \
    visit(__VA_ARGS__);                                         \
  }                                                             \
  constexpr void with_fields(auto&& visit) const {              \
    visit(__VA_ARGS__);                                         \
  }

namespace fwk::wire {

template <typename T>
concept Record = requires { T::kFieldNames; };

/// The stored size of a record, an integer or an array of either.
template <typename T>
constexpr size_t stored_size(const T& value = {}) {
  if constexpr (Record<T>) {
    size_t size = 0;
    value.with_fields([&](const auto&... fields) { size = (stored_size(fields) + ...); });
    return size;
  } else if constexpr (std::integral<T>) {
    return sizeof value;
  } else {
    return value.size() * stored_size(value[0]);
  }
}

template <typename T>
inline constexpr uint32_t kSize = stored_size<T>();

/// Fields past the end of the input are left zero, so a short version of a record reads too.
template <typename T>
void read_into(ByteReader& reader, T& value) {
  if constexpr (Record<T>) {
    value.with_fields([&](auto&... fields) { (read_into(reader, fields), ...); });
  } else if constexpr (std::integral<T> || alignof(T) == 1) {
    value = reader.read<T>();
  } else {
    for (auto& element : value) read_into(reader, element);
  }
}

template <typename T>
T read(ByteReader& reader) {
  T value{};
  read_into(reader, value);
  return value;
}

template <typename T>
void append(std::string& out, const T& value, std::endian order) {
  if constexpr (Record<T>) {
    value.with_fields([&](const auto&... fields) { (append(out, fields, order), ...); });
  } else if constexpr (std::integral<T>) {
    out += as_text(bytes_of(order == std::endian::native ? value : byte_swapped(value)));
  } else {
    for (const auto& element : value) append(out, element, order);
  }
}

/// The stored form of the values, one after another.
template <typename... Values>
std::string encode(std::endian order, const Values&... values) {
  std::string out;
  (append(out, values, order), ...);
  return out;
}

}  // namespace fwk::wire

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

namespace fwk {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

using Bytes = std::span<const uint8_t>;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The memory of one plain record.
template <typename T>
  requires std::is_trivially_copyable_v<T>
Bytes bytes_of(const T& record) {
  return {reinterpret_cast<const uint8_t*>(&record), sizeof record};
}

/// The memory of a vector or span of plain records.
template <typename Records>
Bytes bytes_of_all(const Records& records) {
  return {reinterpret_cast<const uint8_t*>(records.data()), std::span(records).size_bytes()};
}

/// `size` bytes at `offset`, if all of them are there.
inline std::optional<Bytes> slice(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.subspan(offset, size);
}

template <std::integral T>
T byte_swapped(T value) {
  auto bytes = std::bit_cast<std::array<uint8_t, sizeof(T)>>(value);
  std::reverse(bytes.begin(), bytes.end());
  return std::bit_cast<T>(bytes);
}

/// Reads untrusted bytes in order. A read past the end gives zero or nothing, and so does every
/// read after it: check `ok()` once, after a whole record. Allocates nothing, so it is safe in a
/// signal handler.
class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(Bytes bytes, std::endian order = std::endian::little)
      : begin_(bytes.data()), next_(begin_), end_(begin_ + bytes.size()), order_(order) {}

  bool ok() const { return ok_; }
  bool at_end() const { return next_ == end_; }
  size_t position() const { return next_ - begin_; }
  size_t remaining() const { return end_ - next_; }
  std::endian order() const { return order_; }

  /// Marks the input as bad, as a read past its end does.
  void fail() {
    ok_ = false;
    next_ = end_;
  }

  void seek(uint64_t position) {
    if (!ok_ || position > static_cast<size_t>(end_ - begin_)) return fail();
    next_ = begin_ + position;
  }

  void skip(uint64_t size) { bytes(size); }

  Bytes bytes(uint64_t size) {
    if (size > remaining()) [[unlikely]] {
      fail();
      return {};
    }
    next_ += size;
    return {next_ - size, size};
  }

  /// A reader of the next `size` bytes alone, which has failed if they are not there.
  ByteReader section(uint64_t size) {
    ByteReader part(bytes(size), order_);
    part.ok_ = ok_;
    return part;
  }

  /// An integer in the reader's byte order, or a plain record as it is stored.
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T read() {
    T value{};
    if (sizeof(T) > remaining()) [[unlikely]] {
      fail();
      return value;
    }
    std::memcpy(&value, next_, sizeof(T));
    next_ += sizeof(T);
    if constexpr (std::integral<T> && sizeof(T) > 1) {
      if (order_ != std::endian::native) [[unlikely]]
        return byte_swapped(value);
    }
    return value;
  }

  uint8_t u8() { return read<uint8_t>(); }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }

  /// An address or offset of 4 or 8 bytes.
  uint64_t word(unsigned size) { return size == 8 ? u64() : u32(); }

  uint64_t uleb128() { return leb128<false>(); }
  int64_t sleb128() { return static_cast<int64_t>(leb128<true>()); }

  /// Text up to the next NUL, which is consumed too.
  std::string_view c_string() {
    const void* nul = at_end() ? nullptr : std::memchr(next_, 0, remaining());
    if (nul == nullptr) {
      fail();
      return {};
    }
    const std::string_view text = as_text(bytes(static_cast<const uint8_t*>(nul) - next_));
    ++next_;
    return text;
  }

 private:
  template <bool kSigned>
  uint64_t leb128() {
    uint64_t value = 0;
    for (uint64_t shift = 0; next_ != end_;) {
      const uint8_t byte = *next_++;
      if (shift < 64) value |= uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if (byte < 0x80) {
        if (kSigned && (byte & 0x40) != 0 && shift < 64) value |= ~uint64_t{0} << shift;
        return value;
      }
    }
    fail();
    return 0;
  }

  const uint8_t* begin_ = nullptr;
  const uint8_t* next_ = nullptr;
  const uint8_t* end_ = nullptr;
  std::endian order_ = std::endian::little;
  bool ok_ = true;
};

}  // namespace fwk

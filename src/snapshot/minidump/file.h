#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "wire/minidump.h"

namespace fwk::snapshot::minidump {

/// A minidump's container: its directory, and checked access to all that RVAs point to.
///
/// Any number of records can point to the same text or list. So that a small file cannot unfold
/// into a huge snapshot, all that is decoded counts against an allowance of a few times its size.
class File {
 public:
  struct Stream {
    uint32_t type = 0;
    wire::Location location{};
    /// Its place in the directory.
    uint32_t index = 0;
  };

  static bool has_signature(Bytes bytes);
  static Result<File> open(Bytes bytes);

  const wire::Header& header() const { return header_; }
  std::endian order() const { return order_; }
  size_t size() const { return bytes_.size(); }

  /// Sorted by type. Of a type that repeats, only the last.
  const std::vector<Stream>& streams() const { return streams_; }
  const Stream* find(uint32_t type) const;

  Result<Bytes> content_of(const Stream& stream);

  std::optional<Bytes> bytes_at(uint64_t rva, uint64_t size);
  std::optional<Bytes> bytes_at(wire::Location where) {
    return bytes_at(where.rva, where.data_size);
  }

  /// The same, for bytes that the caller will copy.
  std::optional<Bytes> bytes_to_copy(uint64_t rva, uint64_t size);

  /// Takes from the allowance; false if it has too little left.
  bool charge(uint64_t size);

  /// The strings of Windows's streams, and of Crashpad's.
  std::optional<std::string> utf16_at(uint64_t rva);
  std::optional<std::string_view> utf8_at(uint64_t rva);

  /// The lowest RVA of anything asked for since the last call that ran past the end of the file.
  std::optional<uint64_t> take_overrun() { return std::exchange(overrun_, std::nullopt); }

  /// The record that `bytes` open with. One with shorter versions needs only `least_size`.
  template <typename T>
  Result<T> record(Bytes bytes, size_t least_size = wire::kSize<T>) const {
    if (bytes.size() < least_size)
      return invalid("it has {} of {} bytes", bytes.size(), least_size);
    ByteReader reader(bytes, order_);
    return wire::read<T>(reader);
  }

  /// `count` records, each `stride` bytes after the last.
  template <typename T>
  Result<std::vector<T>> records(Bytes bytes, uint64_t count,
                                 size_t stride = wire::kSize<T>) const {
    if (count > bytes.size() / stride)
      return invalid("it counts {} entries but has room for {}", count, bytes.size() / stride);
    std::vector<T> entries(count);
    ByteReader reader(bytes, order_);
    for (T& entry : entries) {
      ByteReader one = reader.section(stride);
      wire::read_into(one, entry);
    }
    return entries;
  }

  /// A list that opens with a 32-bit count.
  template <typename T>
  Result<std::vector<T>> counted_list(Bytes bytes) const {
    FWK_TRY(const uint64_t count, record<uint32_t>(bytes));
    // Some writers pad the count to eight bytes.
    return records<T>(bytes.subspan(bytes.size() == 8 + count * wire::kSize<T> ? 8 : 4), count);
  }

  /// A list that opens with a `wire::SizedListHeader`.
  template <typename T>
  Result<std::vector<T>> sized_list(Bytes bytes, size_t least_size = wire::kSize<T>) const {
    FWK_TRY(const auto list, record<wire::SizedListHeader>(bytes));
    if (list.size_of_header > bytes.size() || list.size_of_entry < least_size) {
      return invalid("its header gives impossible sizes");
    }
    return records<T>(bytes.subspan(list.size_of_header), list.count, list.size_of_entry);
  }

 private:
  File() = default;
  std::optional<Bytes> string_at(uint64_t rva);

  Bytes bytes_;
  std::endian order_ = std::endian::little;
  wire::Header header_{};
  std::vector<Stream> streams_;
  uint64_t allowance_ = 0;
  std::optional<uint64_t> overrun_;
};

}  // namespace fwk::snapshot::minidump

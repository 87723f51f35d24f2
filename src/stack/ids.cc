#include "stack/ids.h"

#include <fmt/core.h>
#include <sodium/crypto_hash_sha256.h>

#include <algorithm>

#include "base/text.h"

namespace fwk::stack {
namespace {

constexpr size_t kHashedPageSize = 4096;
constexpr size_t kGuidDigits = 32;
constexpr size_t kAgeDigits = 8;
// A PDB 2.0 id has a timestamp where others have a GUID.
constexpr size_t kTimestampDigits = 8;

}  // namespace

FileId file_id_of(Bytes file) {
  const size_t edge = std::min(file.size(), kHashedPageSize);
  const auto big_endian_size = byte_swapped<uint64_t>(file.size());
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  for (const Bytes part : {file.first(edge), file.last(edge), bytes_of(big_endian_size)}) {
    crypto_hash_sha256_update(&state, part.data(), part.size());
  }
  std::array<uint8_t, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256_final(&state, digest.data());
  return ByteReader(digest).read<FileId>();
}

std::string debug_id_from_guid(Bytes guid, uint32_t age) {
  ByteReader reader(guid);
  const uint32_t first = reader.u32();
  const uint16_t second = reader.u16();
  const uint16_t third = reader.u16();
  return fmt::format("{:08X}{:04X}{:04X}{:016X}{:x}", first, second, third,
                     byte_swapped(reader.u64()), age);
}

std::string debug_id_from_build_id(Bytes build_id) {
  std::array<uint8_t, 16> guid{};
  std::copy_n(build_id.begin(), std::min(build_id.size(), guid.size()), guid.begin());
  return debug_id_from_guid(guid, 0);
}

std::array<uint8_t, 16> build_id_from_text_section(Bytes text) {
  std::array<uint8_t, 16> folded{};
  for (size_t i = 0; i < std::min(text.size(), kHashedPageSize); ++i) folded[i % 16] ^= text[i];
  return folded;
}

std::optional<std::string> normal_debug_id(std::string_view text) {
  std::string id = ascii_upper(trim(text));
  std::erase(id, '-');
  if (id.size() == kGuidDigits) id += '0';
  const size_t age_start = id.size() > kGuidDigits ? kGuidDigits : kTimestampDigits;
  if (id.size() <= age_start || id.size() > age_start + kAgeDigits ||
      id.find_first_not_of("0123456789ABCDEF") != std::string::npos) {
    return std::nullopt;
  }
  return id.substr(0, age_start) + ascii_lower(id.substr(age_start));
}

}  // namespace fwk::stack

#include "snapshot/minidump/file.h"

#include <algorithm>

#include "base/unicode.h"

namespace fwk::snapshot::minidump {
namespace {

constexpr uint64_t kAllowancePerFileByte = 4;
constexpr uint64_t kLeastAllowance = 1 << 20;

}  // namespace

bool File::has_signature(Bytes bytes) {
  const uint32_t signature = ByteReader(bytes).u32();
  return signature == wire::Header::kSignature ||
         byte_swapped(signature) == wire::Header::kSignature;
}

Result<File> File::open(Bytes bytes) {
  if (!has_signature(bytes)) return invalid("not a minidump");
  File file;
  file.bytes_ = bytes;
  file.allowance_ = kLeastAllowance + kAllowancePerFileByte * bytes.size();
  if (ByteReader(bytes).u32() != wire::Header::kSignature) file.order_ = std::endian::big;

  const auto header = file.record<wire::Header>(bytes);
  if (!header)
    return invalid("the minidump is truncated: its {} bytes end inside the header", bytes.size());
  if ((header->version & 0xffff) != wire::Header::kVersion) {
    return invalid("the minidump has the unknown version {:#x}", header->version & 0xffff);
  }
  file.header_ = *header;

  const auto directory = file.records<wire::DirectoryEntry>(
      bytes.subspan(std::min<size_t>(header->stream_directory_rva, bytes.size())),
      header->stream_count);
  if (!directory) {
    return invalid("the minidump is truncated: its {} bytes end before its list of streams does",
                   bytes.size());
  }
  auto& streams = file.streams_;
  streams.reserve(directory->size());
  for (const wire::DirectoryEntry& entry : *directory) {
    streams.push_back({entry.stream_type, entry.location, static_cast<uint32_t>(streams.size())});
  }
  std::ranges::sort(streams, [](const Stream& a, const Stream& b) {
    return a.type != b.type ? a.type < b.type : a.index > b.index;
  });
  streams.erase(std::ranges::unique(streams, {}, &Stream::type).begin(), streams.end());
  return file;
}

const File::Stream* File::find(uint32_t type) const {
  const auto found = std::ranges::lower_bound(streams_, type, {}, &Stream::type);
  return found != streams_.end() && found->type == type ? &*found : nullptr;
}

Result<Bytes> File::content_of(const Stream& stream) {
  const std::optional<Bytes> content = bytes_at(stream.location);
  if (!content) return invalid("it runs past the end of the file");
  return *content;
}

std::optional<Bytes> File::bytes_at(uint64_t rva, uint64_t size) {
  if (size == 0) return Bytes();
  const std::optional<Bytes> found = slice(bytes_, rva, size);
  if (!found) overrun_ = std::min(rva, overrun_.value_or(rva));
  return found;
}

std::optional<Bytes> File::bytes_to_copy(uint64_t rva, uint64_t size) {
  const std::optional<Bytes> found = bytes_at(rva, size);
  return found && charge(size) ? found : std::nullopt;
}

bool File::charge(uint64_t size) {
  if (size > allowance_) return false;
  allowance_ -= size;
  return true;
}

std::optional<Bytes> File::string_at(uint64_t rva) {
  const std::optional<Bytes> length = rva == 0 ? std::nullopt : bytes_at(rva, 4);
  if (!length) return std::nullopt;
  return bytes_to_copy(rva + 4, ByteReader(*length, order_).u32());
}

std::optional<std::string> File::utf16_at(uint64_t rva) {
  const std::optional<Bytes> units = string_at(rva);
  if (!units || units->size() % 2 != 0) return std::nullopt;
  return utf16_to_utf8(*units, order_);
}

std::optional<std::string_view> File::utf8_at(uint64_t rva) {
  const std::optional<Bytes> text = string_at(rva);
  return text ? std::optional(as_text(*text)) : std::nullopt;
}

}  // namespace fwk::snapshot::minidump

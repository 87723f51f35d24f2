#include "debuginfo/dwarf/unit_source.h"

namespace fwk::debuginfo::dwarf {
namespace {

/// Releasing memory interrupts the other threads, so it is done in large steps.
constexpr size_t kReleaseStep = 4 << 20;

}  // namespace

UnitSource::UnitSource(const DwarfFile& file)
    : file_(file),
      size_(file.streamed_info() != nullptr ? file.streamed_info()->size
                                            : file.sections().info.size()) {}

std::optional<UnitSource::Piece> UnitSource::next(Buffer& buffer) {
  const std::lock_guard guard(lock_);
  if (offset_ == size_) return std::nullopt;
  const Object& object = file_.object();
  Bytes unit;
  Bytes finished;
  if (file_.streamed_info() == nullptr) {
    Bytes rest = file_.sections().info.subspan(offset_);
    unit = take_unit(rest, object.layout.order);
    finished = file_.sections().info.first(offset_);
  } else if (const Result<Bytes> decompressed = decompress_next(buffer)) {
    unit = *decompressed;
    finished = file_.streamed_info()->stored.first(stream_->consumed());
    file_.workspace().earn(unit.size());
  } else {
    status_ = decompressed.error().about(object.path);
  }
  if (unit.empty()) {
    file_.workspace().warn(fmt::format("{}: .debug_info is damaged from offset {:#x} to its end",
                                       object.path, offset_));
    offset_ = size_;
    return std::nullopt;
  }
  if (finished.size() - released_ >= kReleaseStep) {
    object.release(finished.subspan(std::exchange(released_, finished.size())));
  }
  return Piece{std::exchange(offset_, offset_ + unit.size()), unit};
}

/// Only the checksum at the end tells a damaged unit from damaged compression, which spoils all.
Result<Bytes> UnitSource::skip_rest(uint64_t size) {
  std::vector<uint8_t> scrap(kReleaseStep);
  for (uint64_t count = 0; size > 0; size -= count) {
    count = std::min<uint64_t>(size, scrap.size());
    FWK_CHECK(stream_->read(std::span(scrap).first(count)));
  }
  return Bytes();
}

Result<Bytes> UnitSource::decompress_next(Buffer& buffer) {
  if (!stream_) {
    FWK_TRY(stream_, SectionStream::open(*file_.streamed_info()));
  }
  const uint64_t left = size_ - offset_;
  std::array<uint8_t, 12> start{};
  size_t known = 4;
  if (left < known) return skip_rest(left);
  FWK_CHECK(stream_->read(std::span(start).first(known)));
  if (ByteReader(start).u32() == UINT32_MAX && left >= start.size()) {
    FWK_CHECK(stream_->read(std::span(start).subspan(known)));
    known = start.size();
  }
  ByteReader reader(start, file_.object().layout.order);
  Encoding encoding;
  const uint64_t length = read_initial_length(reader, encoding);
  if (length > left - known || length > UINT32_MAX) return skip_rest(left - known);

  const size_t size = known + length;
  if (size > buffer.capacity) buffer = {std::make_unique_for_overwrite<uint8_t[]>(size), size};
  std::copy_n(start.begin(), known, buffer.memory.get());
  FWK_CHECK(stream_->read({buffer.memory.get() + known, length}));
  return Bytes(buffer.memory.get(), size);
}

}  // namespace fwk::debuginfo::dwarf

#include "debuginfo/pdb/msf.h"

namespace fwk::debuginfo::pdb {

Result<Msf> Msf::open(Bytes file) {
  Msf msf;
  msf.file_ = file;
  ByteReader header(file);
  header.skip(32);
  msf.block_size_ = header.u32();
  header.skip(4);
  const uint64_t block_count = header.u32();
  Stream directory{header.u32()};
  header.skip(4);
  if (!header.ok() || block_count * msf.block_size_ > file.size()) {
    return invalid("the file is cut short");
  }
  const Error damaged = invalid("its directory of streams is damaged");
  if (msf.block_size_ < 512) return damaged;

  // The header lists the blocks that list the directory's blocks.
  Stream map{static_cast<uint32_t>(4 * ((directory.size + msf.block_size_ - 1) / msf.block_size_))};
  if (!msf.read_blocks(header, map)) return damaged;
  const Unpacked map_contents = msf.gather(map, 0, map.size);
  ByteReader map_reader(map_contents.bytes);
  if (!msf.read_blocks(map_reader, directory)) return damaged;

  const Unpacked contents = msf.gather(directory, 0, directory.size);
  ByteReader reader(contents.bytes);
  ByteReader sizes = reader.section(uint64_t{4} * reader.u32());
  while (!sizes.at_end()) {
    const uint32_t size = sizes.u32();
    Stream& stream = msf.streams_.emplace_back(Stream{size == UINT32_MAX ? 0 : size});
    if (!msf.read_blocks(reader, stream)) return damaged;
  }
  if (!reader.ok()) return damaged;
  return msf;
}

bool Msf::read_blocks(ByteReader& reader, Stream& stream) const {
  if (stream.size > file_.size()) return false;
  while (stream.blocks.size() * block_size_ < stream.size) {
    stream.blocks.push_back(reader.u32());
    if (!reader.ok() || !slice(file_, stream.blocks.back() * block_size_, block_size_))
      return false;
  }
  return true;
}

Unpacked Msf::read(uint32_t stream, uint64_t offset, uint64_t size) const {
  if (offset >= size_of(stream)) return {};
  return gather(streams_[stream], offset, std::min(size, size_of(stream) - offset));
}

Unpacked Msf::gather(const Stream& stream, uint64_t offset, uint64_t size) const {
  if (size == 0) return {};
  const uint64_t first = offset / block_size_;
  const auto blocks =
      std::span(stream.blocks).subspan(first, (offset + size - 1) / block_size_ - first + 1);
  uint64_t skipped = offset % block_size_;
  const auto is_apart = [](uint32_t block, uint32_t next) { return next != block + 1; };
  if (std::ranges::adjacent_find(blocks, is_apart) == blocks.end()) {
    return {file_.subspan(blocks.front() * block_size_ + skipped, size)};
  }
  auto storage = std::make_unique_for_overwrite<uint8_t[]>(size);
  uint64_t filled = 0;
  for (const uint32_t block : blocks) {
    const uint64_t count = std::min(block_size_ - skipped, size - filled);
    std::memcpy(&storage[filled], &file_[block * block_size_ + std::exchange(skipped, 0)], count);
    filled += count;
  }
  const Bytes bytes(storage.get(), size);
  return {bytes, std::move(storage)};
}

}  // namespace fwk::debuginfo::pdb

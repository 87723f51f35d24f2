#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "debuginfo/model/section.h"

namespace fwk::debuginfo::pdb {

inline constexpr std::string_view kMsfMagic = "Microsoft C/C++ MSF 7.00\r\n\032DS";

/// A PDB's container: numbered streams, each scattered over blocks.
class Msf {
 public:
  static Result<Msf> open(Bytes file);

  /// 0 for a stream that is absent.
  uint32_t size_of(uint32_t stream) const {
    return stream < streams_.size() ? streams_[stream].size : 0;
  }

  /// As much of that part of a stream as there is. It is copied only if its blocks are apart.
  Unpacked read(uint32_t stream, uint64_t offset = 0, uint64_t size = UINT32_MAX) const;

 private:
  struct Stream {
    uint32_t size = 0;
    std::vector<uint32_t> blocks;
  };

  bool read_blocks(ByteReader& reader, Stream& stream) const;
  Unpacked gather(const Stream& stream, uint64_t offset, uint64_t size) const;

  Bytes file_;
  uint64_t block_size_ = 0;
  std::vector<Stream> streams_;
};

}  // namespace fwk::debuginfo::pdb

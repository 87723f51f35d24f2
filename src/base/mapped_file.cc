#include "base/mapped_file.h"

#include <sys/mman.h>

namespace fwk {

Result<MappedFile> MappedFile::open(const std::string& path) {
  FWK_TRY(const InputFile file, open_regular_file(path));
  auto mapped = map(file);
  if (!mapped) return mapped.error().about(path);
  return mapped;
}

Result<MappedFile> MappedFile::map(const InputFile& file) {
  MappedFile mapped;
  if (file.stamp.size == 0) return mapped;  // mmap refuses an empty range.
  const void* address = mmap(nullptr, file.stamp.size, PROT_READ, MAP_PRIVATE, file.fd.get(), 0);
  if (address == MAP_FAILED) return errno_error("cannot map", "the file");
  mapped.bytes_ = {static_cast<const uint8_t*>(address), file.stamp.size};
  return mapped;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
}

}  // namespace fwk

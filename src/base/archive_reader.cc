#include "base/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <clocale>
#include <vector>

#include "base/atomic_file.h"
#include "base/shared_library.h"

namespace fwk {
namespace {

constexpr size_t kArchivePieceSize = 256 << 10;

// clang-format off
#define FWK_ARCHIVE_FUNCTIONS(X)                                                              \
  X(read_new) X(read_free) X(read_open_filename) X(read_next_header) X(read_data)             \
  X(read_support_filter_zstd) X(read_support_format_raw) X(read_support_format_cab)           \
  X(read_support_format_zip_seekable) X(error_string) X(entry_pathname) X(entry_filetype)
// clang-format on

struct LibArchive {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared here.
#define FWK_DECLARE_ARCHIVE(name) decltype(&archive_##name) name = nullptr;
  FWK_ARCHIVE_FUNCTIONS(FWK_DECLARE_ARCHIVE)
};

Result<LibArchive> load_libarchive() {
  FWK_TRY(const SharedLibrary library, SharedLibrary::load("libarchive.so.13"));
  LibArchive calls;
#define FWK_BIND_ARCHIVE(name) FWK_CHECK(library.bind(calls.name, "archive_" #name));
  FWK_ARCHIVE_FUNCTIONS(FWK_BIND_ARCHIVE)
  return calls;
}

class LibArchiveReader final : public ArchiveReader {
 public:
  explicit LibArchiveReader(const LibArchive& calls) : calls_(calls) {}
  ~LibArchiveReader() override { calls_.read_free(archive_); }

  Status start(const std::string& path, Packing packing) {
    if (packing == Packing::kZip) calls_.read_support_format_zip_seekable(archive_);
    if (packing == Packing::kCabinet) calls_.read_support_format_cab(archive_);
    if (packing == Packing::kZstd) {
      calls_.read_support_filter_zstd(archive_);
      calls_.read_support_format_raw(archive_);
    }
    const int outcome = calls_.read_open_filename(archive_, path.c_str(), kArchivePieceSize);
    return outcome == ARCHIVE_OK ? Status() : damage();
  }

  Result<std::optional<std::string>> next_file() override {
    // libarchive gives names in the thread's locale, and in the C locale only ASCII ones.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t before = uselocale(utf8);
    archive_entry* entry = nullptr;
    int outcome = ARCHIVE_OK;
    do {
      outcome = calls_.read_next_header(archive_, &entry);
    } while (outcome == ARCHIVE_OK && calls_.entry_filetype(entry) == AE_IFDIR);
    const char* name = outcome == ARCHIVE_OK ? calls_.entry_pathname(entry) : nullptr;
    uselocale(before);
    if (outcome == ARCHIVE_EOF) return std::nullopt;
    if (name == nullptr) return damage();
    return std::string(name);
  }

  Result<std::string_view> next() override {
    const la_ssize_t size = calls_.read_data(archive_, buffer_.data(), buffer_.size());
    if (size < 0) return damage();
    return std::string_view(buffer_.data(), size);
  }

 private:
  Error damage() const {
    const char* reason = calls_.error_string(archive_);
    std::string_view line = reason == nullptr ? "it is damaged" : reason;
    return invalid("cannot unpack: {}", line.substr(0, line.find('\n')));
  }

  const LibArchive& calls_;
  archive* archive_ = calls_.read_new();
  std::vector<char> buffer_ = std::vector<char>(kArchivePieceSize);
};

/// libarchive does not verify gzip's checksum.
class GzipFileReader final : public ArchiveReader {
 public:
  explicit GzipFileReader(gzFile file) : file_(file) { gzbuffer(file_, kArchivePieceSize / 2); }
  ~GzipFileReader() override { gzclose(file_); }

  Result<std::optional<std::string>> next_file() override { return std::exchange(name_, {}); }

  Result<std::string_view> next() override {
    const int size = gzread(file_, buffer_.data(), buffer_.size());
    int failure = Z_OK;
    gzerror(file_, &failure);
    if (failure != Z_OK) return invalid("cannot unpack: the gzip data is damaged or cut short");
    return std::string_view(buffer_.data(), size);
  }

 private:
  gzFile file_;
  std::optional<std::string> name_ = "";
  std::vector<char> buffer_ = std::vector<char>(kArchivePieceSize);
};

}  // namespace

Packing packing_of(Bytes start) {
  const std::string_view magic = as_text(start);
  if (magic.starts_with("\x1f\x8b")) return Packing::kGzip;
  if (magic.starts_with("\x28\xb5\x2f\xfd")) return Packing::kZstd;
  if (magic.starts_with("MSCF")) return Packing::kCabinet;
  if (magic.starts_with("PK\3\4") || magic.starts_with("PK\5\6")) return Packing::kZip;
  return Packing::kNone;
}

Result<std::unique_ptr<ArchiveReader>> ArchiveReader::open(const std::string& path,
                                                           Packing packing) {
  if (packing == Packing::kGzip) {
    gzFile file = gzopen(path.c_str(), "rbe");
    if (file == nullptr) return errno_error("cannot open", path);
    return std::make_unique<GzipFileReader>(file);
  }
  static const Result<LibArchive> calls = load_libarchive();
  FWK_CHECK(calls);
  auto reader = std::make_unique<LibArchiveReader>(*calls);
  FWK_CHECK(reader->start(path, packing));
  return reader;
}

Status save_source(Source& source, const std::string& path, uint64_t limit) {
  FWK_TRY(AtomicFile file, AtomicFile::create(path));
  uint64_t size = 0;
  FWK_CHECK(source.for_each([&](std::string_view piece) -> Status {
    size += piece.size();
    if (size > limit) return error(ErrorKind::kTooLarge, "over the limit of {} bytes", limit);
    return file.write(as_bytes(piece));
  }));
  return file.commit(Durability::kCached);
}

}  // namespace fwk

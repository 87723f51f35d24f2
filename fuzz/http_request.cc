// A connection's bytes, read in small pieces: HTTP, then gzip, then multipart or an envelope.

#include "http/connection.h"
#include "http/envelope.h"
#include "http/inflate.h"
#include "http/limited_source.h"
#include "http/multipart.h"

namespace {

using namespace fwk;

class Recording final : public http::Transport {
 public:
  Recording(std::string_view bytes, size_t piece) : bytes_(bytes), piece_(piece) {}

  Result<size_t> read(std::span<char> buffer) override {
    const size_t size = bytes_.copy(buffer.data(), std::min(buffer.size(), piece_));
    bytes_.remove_prefix(size);
    return size;
  }
  Status write(std::string_view /*bytes*/) override { return {}; }

 private:
  std::string_view bytes_;
  size_t piece_;
};

http::Response read_upload(http::Request& request) {
  auto plain = http::inflated_if_gzip(*request.body);
  if (!plain) return {};
  uint64_t size = 0;
  http::LimitedSource body(**plain, 1 << 20, size);
  if (request.method == "PUT") {
    std::ignore = http::read_envelope(body, [](const JsonTree&, Source&) { return Status(); });
  }
  std::ignore =
      read_form(request.header("Content-Type"), body, [](const http::Part&, Source& content) {
        return content.for_each([](std::string_view) { return Status(); });
      });
  return {};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Recording recording(as_text({data, size}), 1 + size % 64);
  serve_connection(recording, {}, read_upload);
  return 0;
}

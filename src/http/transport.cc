#include "http/transport.h"

#include <sys/sendfile.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/file.h"

namespace fwk::http {
namespace {

class PlainTransport final : public Transport {
 public:
  explicit PlainTransport(int socket) : socket_(socket) {}

  Result<size_t> read(std::span<char> buffer) override {
    ssize_t size = 0;
    while ((size = recv(socket_, buffer.data(), buffer.size(), 0)) < 0) {
      if (errno != EINTR) return errno_error("cannot read", "from the client");
    }
    return static_cast<size_t>(size);
  }

  Status write(std::string_view bytes) override {
    return write_all(socket_, as_bytes(bytes), "to the client");
  }

  Status write_file(int fd, uint64_t offset, uint64_t size) override {
    // Each call gets the socket's time limit afresh.
    constexpr uint64_t kMostAtOnce = 1 << 20;
    for (auto position = static_cast<off_t>(offset); size > 0;) {
      const ssize_t sent = sendfile(socket_, fd, &position, std::min(size, kMostAtOnce));
      if (sent < 0 && errno == EINTR) continue;
      if (sent <= 0) return errno_error("cannot write", "to the client");
      size -= sent;
    }
    return {};
  }

 private:
  const int socket_;
};

}  // namespace

Status Transport::write_file(int fd, uint64_t offset, uint64_t size) {
  std::string buffer(64 << 10, '\0');
  while (size > 0) {
    FWK_TRY(const size_t count,
            read_at(fd, offset, {buffer.data(), std::min(size, buffer.size())}));
    if (count == 0) return error(ErrorKind::kUnavailable, "a file shrank while it was being sent");
    FWK_CHECK(write({buffer.data(), count}));
    offset += count;
    size -= count;
  }
  return {};
}

std::unique_ptr<Transport> plain_transport(int socket) {
  return std::make_unique<PlainTransport>(socket);
}

}  // namespace fwk::http

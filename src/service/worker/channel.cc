#include "service/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/bytes.h"

namespace fwk::service {
namespace {

constexpr uint64_t kMaxMessage = uint64_t{1} << 30;

Error other_end_gone() {
  return error(ErrorKind::kNotFound, "the other end has gone");
}

Status receive_exactly(int socket, std::span<char> buffer,
                       const std::function<Status()>& keep_waiting) {
  while (!buffer.empty()) {
    const ssize_t size =
        recv(socket, buffer.data(), buffer.size(), keep_waiting ? MSG_DONTWAIT : 0);
    if (size > 0) {
      buffer = buffer.subspan(size);
    } else if (size < 0 && errno == EAGAIN) {
      FWK_CHECK(keep_waiting());
      pollfd readable{socket, POLLIN, 0};
      poll(&readable, 1, 50);
    } else if (size == 0 || errno != EINTR) {
      return other_end_gone();
    }
  }
  return {};
}

}  // namespace

Status send_message(int socket, std::string_view message) {
  const std::string framed =
      std::string(as_text(bytes_of(uint64_t{message.size()}))).append(message);
  for (std::string_view rest = framed; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return other_end_gone();
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return {};
}

Result<std::string> receive_message(int socket, const std::function<Status()>& keep_waiting) {
  uint64_t size = 0;
  FWK_CHECK(receive_exactly(socket, {reinterpret_cast<char*>(&size), sizeof size}, keep_waiting));
  if (size > kMaxMessage) return error(ErrorKind::kTooLarge, "its answer is over 1 GiB");
  std::string message(size, '\0');
  FWK_CHECK(receive_exactly(socket, message, keep_waiting));
  return message;
}

}  // namespace fwk::service

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace fwk::http {

/// One connection's bytes. Calls block, and fail when the socket's time limit passes.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Gives 0 when the client has closed its end.
  virtual Result<size_t> read(std::span<char> buffer) = 0;
  virtual Status write(std::string_view bytes) = 0;
  virtual Status write_file(int fd, uint64_t offset, uint64_t size);
};

/// A transport does not own its socket.
std::unique_ptr<Transport> plain_transport(int socket);

/// A certificate and its key. libssl is loaded only by a server that has one.
class TlsContext {
 public:
  static Result<TlsContext> load(const std::string& certificate, const std::string& key);

  /// The handshake is part of the first read.
  std::unique_ptr<Transport> transport(int socket) const;

 private:
  std::shared_ptr<void> context_;
};

}  // namespace fwk::http

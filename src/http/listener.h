#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "base/file.h"
#include "http/connection.h"

namespace fwk::http {

/// Accepts connections, and gives each a thread, on which its handlers may block. At the limit of
/// connections, the client that is slowest for its age makes way for the new one.
class Listener {
 public:
  /// `address` is HOST:PORT, where port 0 picks a free one.
  static Result<std::unique_ptr<Listener>> open(const std::string& address,
                                                std::optional<TlsContext> tls);
  ~Listener();

  /// "http://127.0.0.1:8000", with the port that was picked.
  const std::string& url() const { return url_; }

  /// Returns once `stop_fd` is readable, and the requests in hand have been answered.
  void run(const Responder& respond, int stop_fd);

 private:
  class Client;

  Listener();
  void accept_one(const Responder& respond);
  void make_room(std::unique_lock<std::mutex>& lock);
  void serve(std::list<Client>::iterator client, const Responder& respond);

  UniqueFd socket_;
  std::string url_;
  std::optional<TlsContext> tls_;
  size_t max_clients_ = 0;
  std::mutex mutex_;
  std::condition_variable client_left_;
  std::list<Client> clients_;
};

}  // namespace fwk::http

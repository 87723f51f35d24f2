// Calls a callback that was never set.

#include <cstdio>

namespace net {

struct Callbacks {
  void (*on_data)(int bytes) = nullptr;
  void (*on_close)() = nullptr;
};

class Connection {
 public:
  explicit Connection(Callbacks callbacks) : callbacks_(callbacks) {}

  [[gnu::noinline]] void receive(int bytes) {
    if (bytes > 0) {
      callbacks_.on_data(bytes);
    } else {
      callbacks_.on_close();
    }
    ++events_;
  }

  int events() const { return events_; }

 private:
  Callbacks callbacks_;
  int events_ = 0;
};

}  // namespace net

int main() {
  net::Connection connection({.on_data = [](int bytes) { std::printf("%d bytes\n", bytes); }});
  connection.receive(512);
  connection.receive(0);
  std::printf("%d events\n", connection.events());
}

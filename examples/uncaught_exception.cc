// Throws an exception that nothing catches.

#include <cstdio>
#include <stdexcept>
#include <string>

namespace config {

class BadSetting : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[gnu::noinline]] int parse_port(const std::string& text) {
  const int port = std::stoi(text);
  if (port < 1 || port > 65535) throw BadSetting("port " + text + " is out of range");
  return port;
}

}  // namespace config

int main() {
  std::printf("listening on port %d\n", config::parse_port("80800"));
}

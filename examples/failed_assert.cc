// Fails an assert.

#include <cassert>
#include <cstdio>
#include <initializer_list>

namespace warehouse {

class Shelf {
 public:
  explicit Shelf(int stock) : stock_(stock) {}

  [[gnu::noinline]] int take(int count) {
    assert(count <= stock_);
    return stock_ -= count;
  }

 private:
  int stock_;
};

}  // namespace warehouse

int main() {
  warehouse::Shelf shelf(10);
  for (const int count : {4, 5, 3}) std::printf("%d left\n", shelf.take(count));
}

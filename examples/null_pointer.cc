// Reads through a null pointer, in code that the compiler has inlined.

#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace shop {

struct Product {
  std::string name;
  int cents = 0;

  int price() const { return cents; }
};

struct OrderLine {
  const Product* product = nullptr;
  int quantity = 0;

  int cost() const { return product->price() * quantity; }
};

using Catalog = std::map<std::string, Product>;

[[gnu::noinline]] OrderLine order(const Catalog& catalog, const std::string& code, int quantity) {
  const auto found = catalog.find(code);
  return {found == catalog.end() ? nullptr : &found->second, quantity};
}

[[gnu::noinline]] int basket_total(const std::vector<OrderLine>& basket) {
  int total = 0;
  for (const OrderLine& line : basket) total += line.cost();
  return total;
}

}  // namespace shop

int main() {
  const shop::Catalog catalog = {{"tea", {"Green tea", 450}}, {"pot", {"Teapot", 2900}}};
  const std::vector basket = {shop::order(catalog, "tea", 2), shop::order(catalog, "cup", 4)};
  std::printf("total: %d cents\n", shop::basket_total(basket));
}

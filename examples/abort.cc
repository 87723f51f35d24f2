// Calls abort when it finds that its data is inconsistent.

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace ledger {

struct Entry {
  int debit = 0;
  int credit = 0;
};

[[gnu::noinline]] int close_books(const std::vector<Entry>& entries) {
  int debits = 0;
  int credits = 0;
  for (const Entry& entry : entries) {
    debits += entry.debit;
    credits += entry.credit;
  }
  if (debits != credits) {
    std::fprintf(stderr, "the books are out by %d\n", debits - credits);
    std::abort();
  }
  return debits;
}

}  // namespace ledger

int main() {
  std::printf("turnover: %d\n", ledger::close_books({{1200, 0}, {0, 1000}, {0, 20}}));
}

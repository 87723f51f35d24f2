#include "unwind/prefetch.h"

namespace fwk::unwind {

void prefetch_likely_modules(WalkContext& context, locate::Locator& locator) {
  // Further down a stack, ever more of the words are left over from calls that have returned.
  constexpr uint64_t kWordsPerThread = 1024;
  const snapshot::Snapshot& snapshot = context.snapshot;
  std::vector<const stack::Module*> likely;
  std::vector<bool> is_listed(snapshot.modules.size());
  const auto add = [&](uint64_t address) {
    const snapshot::LoadedModule* module = snapshot.module_at(address);
    if (module == nullptr || is_listed[module - snapshot.modules.data()]) return;
    is_listed[module - snapshot.modules.data()] = true;
    likely.push_back(&module->identity);
  };
  for (const snapshot::Thread& thread : snapshot.threads) {
    if (!thread.registers || thread.wrote_dump) continue;
    const Cursor top{.registers = *thread.registers};
    add(context.pc(top));
    for (uint64_t i = 0; i < kWordsPerThread; ++i) {
      const auto word = context.memory.word(context.sp(top) + i * context.arch.word_size);
      if (!word) break;
      const uint64_t address = context.code.stripped(*word);
      if (context.code.may_be_code(address)) add(address);
    }
  }
  locator.prefetch(likely);
}

}  // namespace fwk::unwind

#include "unwind/walk.h"

#include <algorithm>
#include <array>

#include "base/path.h"
#include "unwind/prefetch.h"
#include "unwind/strategies.h"

namespace fwk::unwind {
namespace {

constexpr size_t kMostFrames = 1 << 20;
// Each of these steps can leave the stack pointer where it was or lower it, so they could cycle.
constexpr int kMostStepsWithoutRise = 256;

bool find_caller(WalkContext& context, const Cursor& callee, Cursor& caller) {
  const auto take = [&](const std::optional<Cursor>& found) {
    if (found) caller = *found;
    return found.has_value();
  };
  if (take(caller_by_signal_frame(context, callee))) return true;
  const RuleOutcome outcome = caller_by_rules(context, callee, caller);
  if (outcome == RuleOutcome::kCaller) return true;
  if (outcome == RuleOutcome::kOutermost || ends_frame_chain(context, callee)) {
    return false;
  }
  if (outcome == RuleOutcome::kNullCaller && context.is_near_top(context.sp(caller))) return false;
  if (take(caller_of_leaf(context, callee))) return true;
  const std::optional<Cursor> chained = caller_by_frame_pointer(context, callee);
  // Whatever a scan could find then lies inside this frame.
  if (outcome == RuleOutcome::kOffStack && callee.trust != Trust::kScan) return take(chained);
  return take(caller_by_scan(context, callee, chained));
}

uint32_t parameter_size_of(const Site& site, const Frame& frame) {
  if (site.rules != nullptr && site.rules->kind != symbols::UnwindRules::Kind::kCallFrame) {
    return site.rules->parameter_size;
  }
  return frame.symbol != nullptr ? frame.symbol->parameter_size : 0;
}

void walk_thread(WalkContext& context, const snapshot::Registers& registers,
                 std::vector<Frame>& frames) {
  std::array<Cursor, 2> cursors = {Cursor{.registers = registers}};
  int steps_without_rise = 0;
  while (true) {
    const Cursor& callee = cursors[frames.size() % 2];
    Cursor& caller = cursors[(frames.size() + 1) % 2];
    const uint64_t address = context.lookup_address(callee);
    Site& site = context.code.site_at(address);
    const Frame& frame =
        frames.emplace_back(context.pc(callee), address, callee.trust, callee.registers,
                            site.module, context.code.symbol_at(site, address));
    // Rules that read no memory could otherwise climb for ever.
    const bool is_past_stack = !callee.was_interrupted() && callee.trust != Trust::kLeaf &&
                               context.memory.from(context.sp(callee)).empty() && frames.size() > 2;
    if (is_past_stack || !callee.registers.has(context.arch.sp) || frames.size() == kMostFrames ||
        !context.spend(context.arch.word_size) || !find_caller(context, callee, caller)) {
      return;
    }
    if (context.sp(caller) <= context.sp(callee) && ++steps_without_rise > kMostStepsWithoutRise) {
      return;
    }
    caller.callee_parameter_size = parameter_size_of(site, frame);
  }
}

bool is_sdk(const snapshot::LoadedModule& module) {
  return base_name(module.identity.code_file).starts_with("libfaultwake");
}

}  // namespace

Walk walk(const snapshot::Snapshot& snapshot, locate::Locator& locator) {
  WalkContext context(snapshot, locator);
  if (locator.has_servers()) prefetch_likely_modules(context, locator);
  Walk result;
  result.threads.reserve(snapshot.threads.size());
  std::vector<Frame> frames;
  for (const snapshot::Thread& thread : snapshot.threads) {
    frames.clear();
    if (thread.registers && thread.registers->has(context.arch.pc) && !thread.wrote_dump) {
      walk_thread(context, *thread.registers, frames);
    }
    result.threads.push_back(frames);
  }
  result.modules = context.code.take_symbols();
  return result;
}

stack::Stack to_stack(const std::vector<Frame>& frames) {
  stack::Stack stack;
  std::vector<const snapshot::LoadedModule*> used;
  for (const Frame& frame : frames) {
    const uint64_t address = frame.pc - (frame.pc == frame.lookup_address ? 0 : 1);
    stack::NativeLocation location{.offset = stack::ModuleOffset{address}};
    if (frame.module != nullptr) {
      if (is_sdk(*frame.module)) continue;
      location = {std::ranges::find(used, frame.module) - used.begin(),
                  frame.module->offset_of(address)};
      if (location.module == used.size()) {
        used.push_back(frame.module);
        stack.modules.push_back(frame.module->identity);
      }
    }
    stack.frames.push_back({location});
  }
  return stack;
}

}  // namespace fwk::unwind

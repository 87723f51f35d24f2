#include "snapshot/live/saved_memory.h"

#include <algorithm>
#include <cstddef>

#include "snapshot/live/proc.h"

namespace fwk::snapshot::live {
namespace {

constexpr uint64_t kRequestingStackLimit = 1 << 20;
constexpr uint64_t kOtherStackLimit = 256 << 10;
// A function that calls no other may keep its data this far below the stack pointer.
constexpr uint64_t kRedZone = 128;
constexpr uint64_t kCodeAroundPc = 128;
// How far up a signal stack its signal's context is looked for.
constexpr uint64_t kSignalStackSearch = 64 << 10;

// The main stack goes on above `main_top` with the environment, which stays out of reports.
AddressRange stack_above(const Process& process, uint64_t sp, uint64_t limit, uint64_t main_top) {
  const Mapping* mapping = find_stack(process.mappings(), sp);
  if (mapping == nullptr) return {};
  const uint64_t start = std::max(sp - std::min(sp, kRedZone), mapping->address);
  const bool is_main = start <= main_top && main_top <= mapping->end();
  return {start, std::min(start + limit, is_main ? main_top : mapping->end())};
}

// For a thread that is on its alternate signal stack, the stack pointer that the signal
// interrupted. The kernel's saved context is known by its description of the very stack that it
// lies in.
std::optional<uint64_t> interrupted_sp(const Process& process, uint64_t sp, AddressRange stack) {
  if (process.cpu() != kNativeCpu) return std::nullopt;
  const std::string bytes =
      process.read(stack.start, std::min(stack.end - stack.start, kSignalStackSearch));
  for (size_t at = -stack.start % 8; at + offsetof(ucontext_t, uc_mcontext) < bytes.size();
       at += 8) {
    ByteReader reader(as_bytes(bytes).subspan(at + offsetof(ucontext_t, uc_link)));
    const uint64_t link = reader.u64();
    const auto alternate = reader.read<stack_t>();
    const auto holds = [&](uint64_t address) {
      return address - reinterpret_cast<uint64_t>(alternate.ss_sp) < alternate.ss_size;
    };
    if (link != 0 || !holds(sp) || !holds(stack.start + at) || alternate.ss_size > UINT32_MAX)
      continue;
    const RegisterSet saved = registers_of(process.read_record<ucontext_t>(stack.start + at));
    const uint64_t saved_sp = *saved.registers.get(stack::facts_of(kNativeCpu).sp);
    if (!holds(saved_sp) && find_stack(process.mappings(), saved_sp) != nullptr) return saved_sp;
  }
  return std::nullopt;
}

AddressRange code_around(const Process& process, uint64_t pc) {
  const Mapping* mapping = find_mapping(process.mappings(), pc);
  if (mapping == nullptr || !mapping->executable) return {};
  return {pc - std::min(pc - mapping->address, kCodeAroundPc),
          std::min(pc + kCodeAroundPc, mapping->end())};
}

}  // namespace

std::vector<AddressRange> memory_to_save(const Process& process, pid_t requesting_thread) {
  const stack::CpuFacts& cpu = stack::facts_of(process.cpu());
  const uint64_t main_top = stat_field(process.proc_id(), StatField::kStartOfStack) + cpu.word_size;
  std::vector<AddressRange> ranges;
  for (const auto& [id, state] : process.threads()) {
    const uint64_t limit = id == requesting_thread ? kRequestingStackLimit : kOtherStackLimit;
    const uint64_t sp = *state.registers.get(cpu.sp);
    ranges.push_back(stack_above(process, sp, limit, main_top));
    if (const auto outer_sp = interrupted_sp(process, sp, ranges.back())) {
      ranges.push_back(stack_above(process, *outer_sp, limit, main_top));
    }
    ranges.push_back(code_around(process, *state.registers.get(cpu.pc)));
  }
  return ranges;
}

}  // namespace fwk::snapshot::live

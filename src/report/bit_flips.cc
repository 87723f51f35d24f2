#include <algorithm>

#include "report/bad_address.h"

namespace fwk::report {
namespace {

constexpr uint64_t kNearby = 0x1000;
constexpr uint64_t kLowAddress = 0x2000;

/// The weights are rust-minidump's, because Socorro compares the result with a threshold.
float confidence_of(const BitFlip& flip) {
  float doubt = 0.75F;
  if (flip.was_non_canonical) doubt *= 1 - 0.9F;
  if (flip.address == 0) doubt *= flip.was_low ? 0.75F : 0.5F;
  if (flip.nearby_registers > 0) {
    constexpr float kBonus[] = {0, 0.05F, 0.1F, 0.15F};
    doubt *= 1 - (0.5F + kBonus[std::min(flip.nearby_registers, 4U) - 1]);
  }
  return (1 - doubt) * (flip.poison_registers ? 0.5F : 1);
}

class FlipSearch {
 public:
  FlipSearch(const snapshot::Snapshot& snapshot, const snapshot::Registers& registers,
             const Crash& crash, uint32_t access_size)
      : snapshot_(snapshot), registers_(registers), crash_(crash), access_size_(access_size) {}

  void try_value(uint64_t value, std::optional<stack::Register> source,
                 std::vector<BitFlip>& found) const {
    if (would_do(snapshot_.mapping_at(value)) || is_off_by_one(value)) return;
    const unsigned first = crash_.is_non_canonical ? 48 : 0;
    const unsigned end = first == 0 && snapshot_.system.cpu == stack::Cpu::kAmd64 ? 48 : 64;
    for (unsigned bit = first; bit < end; ++bit) {
      const uint64_t meant = value ^ uint64_t { 1 } << bit;
      if (meant != 0 && !would_do(snapshot_.mapping_at(meant))) continue;
      BitFlip flip{meant, source, crash_.is_non_canonical, meant == 0 && value <= kLowAddress};
      for (stack::Register number = 0; number < stack::kMaxRegisters; ++number) {
        const auto other = registers_.get(number);
        if (!other) continue;
        if (meant > kLowAddress && distance(meant, *other) <= kNearby) ++flip.nearby_registers;
        if (poison_near(*other, 8, 0)) flip.poison_registers = true;
      }
      flip.confidence = confidence_of(flip);
      found.push_back(flip);
    }
  }

 private:
  /// Only Windows says what a page fault was trying to do.
  bool would_do(const snapshot::Mapping* mapping) const {
    const bool is_known = snapshot_.system.os == snapshot::Os::kWindows && crash_.bad_access;
    return is_known ? allows(mapping, *crash_.bad_access) : mapping != nullptr;
  }

  bool is_off_by_one(uint64_t value) const {
    if (access_size_ == 0) return false;
    return would_do(snapshot_.mapping_at(value + (access_size_ - 1))) ||
           would_do(snapshot_.mapping_at(value - (access_size_ - 1)));
  }

  const snapshot::Snapshot& snapshot_;
  const snapshot::Registers& registers_;
  const Crash& crash_;
  const uint32_t access_size_;
};

}  // namespace

std::vector<BitFlip> find_bit_flips(const snapshot::Snapshot& snapshot,
                                    const snapshot::Registers& registers, const Crash& crash) {
  const stack::CpuFacts& cpu = stack::facts_of(snapshot.system.cpu);
  // In 32 bits nearly any address is one bit from mapped memory. And without the instruction, an
  // offset from null that is a power of two looks like a flip; arm64 has such offsets all over.
  if (cpu.word_size != 8 || (snapshot.system.cpu == stack::Cpu::kArm64 && !crash.instruction)) {
    return {};
  }
  Access refused{*crash.bad_address};
  std::vector<stack::Register> sources;
  if (crash.instruction) {
    for (const Access& access : crash.instruction->accesses.value_or(std::vector<Access>())) {
      if (refused.size == 0 && access.covers(*crash.bad_address)) refused = access;
    }
    sources = crash.instruction->address_registers;
  }
  std::ranges::sort(sources, {}, [&](stack::Register number) { return cpu.registers[number]; });
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());

  const FlipSearch search(snapshot, registers, crash, refused.size);
  std::vector<BitFlip> found;
  search.try_value(refused.address, std::nullopt, found);
  for (const stack::Register source : sources) {
    if (const auto value = registers.get(source)) search.try_value(*value, source, found);
  }
  return found;
}

}  // namespace fwk::report

#include "symbols/line_finder.h"

#include <bit>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace fwk::symbols {
namespace {

constexpr size_t kBlockSize = 64;

using Lanes16 = char __attribute__((vector_size(16)));

/// Sets each lane of `hits` whose byte is a line feed with a telling letter after it.
template <typename Lanes>
[[gnu::always_inline]] inline void match_lanes(const char* text, Lanes& hits) {
  Lanes feed, first, fourth, seventh, eleventh;
  std::memcpy(&feed, text, sizeof(Lanes));
  std::memcpy(&first, text + 1, sizeof(Lanes));
  std::memcpy(&fourth, text + 4, sizeof(Lanes));
  std::memcpy(&seventh, text + 7, sizeof(Lanes));
  std::memcpy(&eleventh, text + 11, sizeof(Lanes));
  hits = static_cast<Lanes>((feed == '\n') & ((first == 'F')          // FUNC, FILE
                                              | (first == 'P')        // PUBLIC
                                              | (fourth == 'O')       // INFO
                                              | (seventh == '_')      // INLINE_ORIGIN
                                              | (seventh == 'W')      // STACK WIN
                                              | (eleventh == 'I')));  // STACK CFI INIT
}

/// One bit for each of the 64 bytes at `text`.
uint64_t match_block(const char* text) {
  uint64_t bits = 0;
  for (size_t i = 0; i < kBlockSize; i += sizeof(Lanes16)) {
    Lanes16 hits;
    match_lanes(text + i, hits);
#if defined(__x86_64__)
    bits |= static_cast<uint64_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(hits))) << i;
#else
    constexpr uint8x16_t kWeights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint8x16_t weighted = std::bit_cast<uint8x16_t>(hits) & kWeights;
    bits |= (uint64_t{vaddv_u8(vget_high_u8(weighted))} << 8 | vaddv_u8(vget_low_u8(weighted)))
            << i;
#endif
  }
  return bits;
}

[[gnu::always_inline]] inline void add_starts(uint64_t bits, size_t block, size_t text_size,
                                              std::vector<uint32_t>& starts) {
  for (; bits != 0; bits &= bits - 1) {
    const size_t feed = block + std::countr_zero(bits);
    if (feed < text_size) starts.push_back(feed + 1);
  }
}

#if defined(__x86_64__)
[[gnu::target("avx2,bmi")]] void find_with_avx2(std::string_view text,
                                                std::vector<uint32_t>& starts) {
  using Lanes32 = char __attribute__((vector_size(32)));
  for (size_t block = 0; block < text.size(); block += kBlockSize) {
    Lanes32 low, high;
    match_lanes(text.data() + block, low);
    match_lanes(text.data() + block + sizeof(Lanes32), high);
    const uint32_t low_bits = _mm256_movemask_epi8(reinterpret_cast<__m256i>(low));
    const uint32_t high_bits = _mm256_movemask_epi8(reinterpret_cast<__m256i>(high));
    add_starts(uint64_t{high_bits} << 32 | low_bits, block, text.size(), starts);
  }
}
#endif

}  // namespace

void find_record_lines(std::string_view text, std::vector<uint32_t>& starts) {
  starts.clear();
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) {
    return find_with_avx2(text, starts);
  }
#endif
  for (size_t block = 0; block < text.size(); block += kBlockSize) {
    add_starts(match_block(text.data() + block), block, text.size(), starts);
  }
}

}  // namespace fwk::symbols

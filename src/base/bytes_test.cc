#include "base/bytes.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace fwk {
namespace {

TEST(ByteReader, ReadsBothByteOrders) {
  const Bytes bytes = as_bytes("\x01\x02\x03\x04");
  EXPECT_EQ(ByteReader(bytes).u32(), 0x04030201U);
  EXPECT_EQ(ByteReader(bytes, std::endian::big).u32(), 0x01020304U);
}

TEST(ByteReader, StaysFailedAfterAReadPastTheEnd) {
  ByteReader reader(as_bytes("abc"));
  EXPECT_EQ(reader.u32(), 0U);
  reader.seek(0);
  EXPECT_EQ(reader.u8(), 0);
  EXPECT_FALSE(reader.ok());
}

TEST(ByteReader, RefusesTextWithNoEnd) {
  ByteReader reader(as_bytes(std::string_view("ab\0cd", 5)));
  EXPECT_EQ(reader.c_string(), "ab");
  EXPECT_EQ(reader.c_string(), "");
  EXPECT_FALSE(reader.ok());
}

TEST(ByteReader, ReadsAnySignedLeb128) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const int64_t value = static_cast<int64_t>(random()) >> (random() % 64);
    std::vector<uint8_t> encoded;
    int64_t rest = value;
    for (; rest < -64 || rest > 63; rest >>= 7) encoded.push_back((rest & 0x7f) | 0x80);
    encoded.push_back(rest & 0x7f);
    ASSERT_EQ(ByteReader(encoded).sleb128(), value);
  }
}

TEST(Slice, RefusesARangeThatWraps) {
  EXPECT_FALSE(slice(as_bytes("abcd"), 2, UINT64_MAX));
  EXPECT_EQ(as_text(*slice(as_bytes("abcd"), 2, 2)), "cd");
}

}  // namespace
}  // namespace fwk

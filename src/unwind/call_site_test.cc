#include "unwind/call_site.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace fwk::unwind {
namespace {

using Kind = CallSite::Kind;
using stack::Cpu;

/// What precedes address 0x10000, after `hex`, as an assembler lists it.
CallSite before(Cpu cpu, std::string_view hex, uint64_t thumb_bit = 0) {
  std::vector<uint8_t> code = *from_hex(hex);
  code.insert(code.begin(), 8, 0x90);
  const snapshot::Memory memory({{0x10000 - code.size(), code}}, std::endian::little);
  return find_call_site(cpu, memory, 0x10000 + thumb_bit);
}

TEST(CallSites, OnX86) {
  EXPECT_EQ(before(Cpu::kAmd64, "e8f0ffffff").target, 0xfff0U);
  for (const char* call : {"ffd0", "41ffd4", "ff10", "ff5018", "ff1424", "ff542408", "ff1500100000",
                           "ff9000010000", "ff14c500100000", "ff94c300010000"}) {
    EXPECT_EQ(before(Cpu::kAmd64, call).kind, Kind::kIndirect) << call;
  }
  for (const char* other : {"c3", "ffe0", "e9f0ffffff", "ff50", "0f1f4000"}) {
    EXPECT_EQ(before(Cpu::kAmd64, other).kind, Kind::kNoCall) << other;
  }
  EXPECT_EQ(find_call_site(Cpu::kAmd64, {}, 0x10000).kind, Kind::kUnknown);
}

TEST(CallSites, OnArm) {
  EXPECT_EQ(before(Cpu::kArm64, "ffffff97").target, 0xfff8U);        // bl .-4
  EXPECT_EQ(before(Cpu::kArm64, "00013fd6").kind, Kind::kIndirect);  // blr x8
  EXPECT_EQ(before(Cpu::kArm64, "1f093fd7").kind, Kind::kIndirect);  // blraa x8, sp
  EXPECT_EQ(before(Cpu::kArm64, "c0035fd6").kind, Kind::kNoCall);    // ret
  EXPECT_EQ(before(Cpu::kArm, "feffffeb").target, 0xfffcU);          // bl .
  EXPECT_EQ(before(Cpu::kArm, "33ff2fe1").kind, Kind::kIndirect);    // blx r3
  EXPECT_EQ(before(Cpu::kArm, "fff7feff", 1).target, 0xfffcU);       // bl .
  EXPECT_EQ(before(Cpu::kArm, "9847", 1).kind, Kind::kIndirect);     // blx r3
  EXPECT_EQ(before(Cpu::kArm, "7047", 1).kind, Kind::kNoCall);       // bx lr
}

TEST(Arm64Frame, IsJudgedByWhatTheCodeDoesNext) {
  const auto has_frame = [](std::string_view hex) {
    const std::vector<uint8_t> code = *from_hex(hex);
    return arm64_has_frame(snapshot::Memory({{0x1000, code}}, std::endian::little), 0x1000);
  };
  EXPECT_EQ(has_frame("1f2003d5c0035fd6"), false);          // nop; ret
  EXPECT_EQ(has_frame("fd7bbfa9fd03009110000094"), false);  // stp x29, x30; mov x29, sp; bl
  EXPECT_EQ(has_frame("fd7bc1a8c0035fd6"), true);           // ldp x29, x30; ret
  EXPECT_EQ(has_frame("02000014c0035fd610000094"), true);   // b .+8; ret; bl
  EXPECT_EQ(has_frame("00000014"), std::nullopt);           // b .
}

TEST(CallSites, OnMipsAndRiscv) {
  EXPECT_EQ(before(Cpu::kMips, "09f8200300000000").kind, Kind::kIndirect);  // jalr t9; nop
  EXPECT_EQ(before(Cpu::kMips, "0800e00300000000").kind, Kind::kNoCall);    // jr ra; nop
  EXPECT_EQ(before(Cpu::kRiscv64, "ef000001").kind, Kind::kIndirect);       // jal ra, .+16
  EXPECT_EQ(before(Cpu::kRiscv64, "8297").kind, Kind::kIndirect);           // c.jalr a5
  EXPECT_EQ(before(Cpu::kRiscv64, "8280").kind, Kind::kNoCall);             // ret
}

}  // namespace
}  // namespace fwk::unwind

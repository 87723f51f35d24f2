#include "report/output.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "report/code_names.h"
#include "report/windows_names.h"

namespace fwk::report {
namespace {

template <typename Write>
std::vector<std::string> pieces_of(Write&& write) {
  std::vector<std::string> pieces;
  Output out([&](std::string_view piece) { pieces.emplace_back(piece); });
  write(out);
  out.flush();
  return pieces;
}

TEST(Output, ASmallReportIsOnePiece) {
  EXPECT_EQ(pieces_of([](Output& out) { out << "frame " << 12U << '|' << Hex(255, 4); }),
            std::vector<std::string>{"frame 12|0x00ff"});
}

TEST(Output, PiecesOfAnySizeArriveWholeAndInOrder) {
  std::mt19937 random(1);
  std::string written;
  std::string received;
  for (const std::string& piece : pieces_of([&](Output& out) {
         for (int i = 0; i < 200; ++i) {
           const std::string text(random() % (1U << (random() % 19)),
                                  static_cast<char>('a' + i % 26));
           written += text;
           out << text;
         }
       })) {
    received += piece;
  }
  EXPECT_TRUE(received == written);
}

TEST(Output, HexAgreesWithFmt) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 2000; ++i) {
    const uint64_t value = i == 0 ? 0 : random() >> random() % 64;
    const unsigned digits = 1 + random() % 16;
    ASSERT_EQ(std::string_view(Hex(value, digits)), fmt::format("0x{:0{}x}", value, digits));
  }
}

TEST(Output, ControlsAreEscapedForPeopleAndDroppedFromFields) {
  constexpr std::string_view kText = "a|\x1b\n\xc3\xa9\xc2\x9b\xff";
  EXPECT_EQ(pieces_of([&](Output& out) { out << Shown{kText}; })[0],
            "a|\\u{1b}\\u{a}é\\u{9b}\uFFFD");
  EXPECT_EQ(pieces_of([&](Output& out) { out << Lines{"a\tb\r\n\nc"}; })[0], "a\tb\\u{d}\n\nc");
  EXPECT_EQ(pieces_of([&](Output& out) { out << Field{kText}; })[0], "aé\uFFFD");
}

TEST(CodeNames, RunsHaveGapsAndEnds) {
  const auto name = [](uint32_t code) {
    return name_of_code(code, {{1, "A B"}, {0xffffffff, "Z"}});
  };
  EXPECT_EQ(name(0), "");
  EXPECT_EQ(name(2), "B");
  EXPECT_EQ(name(3), "");
  EXPECT_EQ(name(0xffffffff), "Z");
}

TEST(CodeNames, WindowsTablesAreSortedAsNumbers) {
  EXPECT_EQ(windows_error_name(0), "ERROR_SUCCESS");
  EXPECT_EQ(windows_error_name(9), "ERROR_INVALID_BLOCK");
  EXPECT_EQ(windows_error_name(1455), "ERROR_COMMITMENT_LIMIT");
  EXPECT_EQ(ntstatus_name(0x103), "STATUS_PENDING");
  EXPECT_EQ(ntstatus_name(0xc0000374), "STATUS_HEAP_CORRUPTION");
  EXPECT_EQ(ntstatus_name(0xffffffff), "");
}

}  // namespace
}  // namespace fwk::report

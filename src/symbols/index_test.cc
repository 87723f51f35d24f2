#include "symbols/index.h"

#include <sys/resource.h>

#include <thread>

#include "base/testing/support.h"
#include "symbols/symbol_file.h"

namespace fwk::symbols {
namespace {

using testing::must;

class KeptIndex : public ::testing::Test {
 protected:
  std::string name_at(uint64_t address, IndexDepth depth = IndexDepth::kRecords) const {
    const auto file = must(SymbolFile::open(symbols, cache, depth));
    const Resolution* found = file->lookup(stack::ModuleOffset{address});
    return found == nullptr ? "none" : std::string(found->outer.function);
  }

  std::string index_file(IndexDepth depth = IndexDepth::kRecords) const {
    return index_path(cache, must(stamp_of(symbols)), depth);
  }

  testing::TempFolder folder;
  std::string symbols = folder.write("a.sym", "FUNC 10 10 0 one\nFUNC 20 10 0 two\n");
  std::string cache = folder / "cache/indexes";
};

TEST_F(KeptIndex, IsUsedAgain) {
  for (const IndexDepth depth : {IndexDepth::kRecords, IndexDepth::kLines}) {
    EXPECT_EQ(name_at(0x20, depth), "two");
    const FileStamp first = must(stamp_of(index_file(depth)));
    EXPECT_EQ(name_at(0x20, depth), "two");
    EXPECT_EQ(must(stamp_of(index_file(depth))), first);
  }
}

TEST_F(KeptIndex, IsRebuiltForAChangeThatKeepsTheSizeAndTheTime) {
  const auto modified = std::filesystem::last_write_time(symbols);
  EXPECT_EQ(name_at(0x10), "one");
  folder.write("a.sym", "FUNC 20 10 0 one\nFUNC 10 10 0 new\n");
  std::filesystem::last_write_time(symbols, modified);
  EXPECT_EQ(name_at(0x10), "new");
}

TEST_F(KeptIndex, IsRebuiltWhenCutOffOrZeroedAtAnyPoint) {
  name_at(0x10);
  const size_t size = std::filesystem::file_size(index_file());
  for (size_t kept = 0; kept < size; kept += 5) {
    std::filesystem::resize_file(index_file(), kept);
    if (kept % 2 == 1) std::filesystem::resize_file(index_file(), size);
    ASSERT_EQ(name_at(0x20), "two") << kept;
    ASSERT_EQ(std::filesystem::file_size(index_file()), size);
  }
}

TEST_F(KeptIndex, OfAnotherVersionIsReplaced) {
  name_at(0x10);
  const std::string current = must(read_file(index_file()));
  std::string other = current;
  ++other[8];
  std::ofstream(index_file(), std::ios::binary) << other;
  EXPECT_EQ(name_at(0x10), "one");
  EXPECT_EQ(must(read_file(index_file())), current);
}

TEST_F(KeptIndex, CanBeBuiltByManyAtOnce) {
  {
    std::vector<std::jthread> builders(8);
    for (auto& builder : builders) builder = std::jthread([&] { EXPECT_EQ(name_at(0x20), "two"); });
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(cache), {}), 1);
}

TEST_F(KeptIndex, IsDoneWithoutWhereItCannotBeWritten) {
  cache = symbols + "/under a file";
  EXPECT_EQ(name_at(0x20), "two");

  cache = folder / "limited";
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny{64, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tiny);
  const std::string name = name_at(0x20);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(name, "two");
  EXPECT_TRUE(std::filesystem::is_empty(cache));
}

TEST_F(KeptIndex, GivesNoWrongNameForAFileThatChangesWhileOpen) {
  const auto file = must(SymbolFile::open(symbols, cache));
  folder.write("a.sym", "FUNC 90 10 0 else\n");
  EXPECT_EQ(file->lookup(stack::ModuleOffset{0x10}), nullptr);
  EXPECT_EQ(file->lookup(stack::ModuleOffset{0x20}), nullptr);
}

}  // namespace
}  // namespace fwk::symbols

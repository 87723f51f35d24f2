#include <gmock/gmock.h>

#include <filesystem>

#include "base/file.h"
#include "base/path.h"
#include "base/testing/support.h"
#include "base/text.h"
#include "snapshot/listing/list_streams.h"
#include "snapshot/read.h"

namespace fwk::snapshot {
namespace {

using fwk::testing::failure_of;
using fwk::testing::must;

class CorpusDumps : public fwk::testing::CorpusTest {
 protected:
  static std::vector<std::filesystem::path> files_in(std::string_view folder) {
    return {std::filesystem::directory_iterator(corpus(folder)), {}};
  }

  // Each module's name, debug id and range, from Breakpad's pipe output.
  static std::vector<std::string> expected_modules(const std::filesystem::path& dump) {
    const std::string pipe =
        must(read_file(corpus("minidumps/expected/" + dump.stem().string() + ".pipe.txt")));
    std::vector<std::string> modules;
    for (const std::string_view line : split(pipe, '\n')) {
      const auto fields = split(line, '|');
      if (fields[0] != "Module") continue;
      const bool has_id = fields[4].find_first_not_of('0') != std::string_view::npos;
      modules.push_back(
          fmt::format("{} {} {} {}", fields[1], has_id ? fields[4] : "", fields[5], fields[6]));
    }
    std::ranges::sort(modules);
    return modules;
  }

  static std::vector<std::string> modules_of(const Snapshot& snapshot) {
    std::vector<std::string> modules;
    modules.reserve(snapshot.modules.size());
    for (const LoadedModule& module : snapshot.modules) {
      modules.push_back(fmt::format("{} {} {:#010x} {:#010x}", base_name(module.identity.code_file),
                                    module.identity.debug_id, module.base,
                                    module.base + module.size - 1));
    }
    std::ranges::sort(modules);
    return modules;
  }
};

TEST_F(CorpusDumps, ReadWholeWithBreakpadsModules) {
  for (const char* folder : {"minidumps/dumps", "minidumps/microdumps"}) {
    for (const auto& path : files_in(folder)) {
      SCOPED_TRACE(path);
      const std::string file = must(read_file(path));
      const Snapshot snapshot = must(read_snapshot(as_bytes(file)));
      EXPECT_THAT(snapshot.damage, ::testing::IsEmpty());
      EXPECT_THAT(modules_of(snapshot), ::testing::ContainerEq(expected_modules(path)));
      for (const Thread& thread : snapshot.threads) EXPECT_TRUE(thread.registers) << thread.id;
    }
  }
}

TEST_F(CorpusDumps, CutInHalfAreCalledTruncated) {
  for (const auto& path : files_in("minidumps/dumps")) {
    const std::string file = must(read_file(path));
    EXPECT_THAT(failure_of(read_snapshot(as_bytes(file).first(file.size() / 2))),
                ::testing::HasSubstr("truncated"))
        << path;
  }
}

TEST_F(CorpusDumps, ListAsRustMinidumpDoes) {
  const std::string file = must(read_file(corpus("minidumps/dumps/win-x86-test-app.dmp")));
  for (const bool brief : {false, true}) {
    std::string listing;
    must(list_streams(as_bytes(file), brief, [&](std::string_view text) {
      listing += text;
      return Status();
    }));
    const std::string name = fmt::format(
        "minidumps/expected/rust-minidump/win-x86-test-app.dump{}.txt", brief ? "-brief" : "");
    const std::string expected = must(read_file(corpus(name)));
    EXPECT_EQ(trim(listing), trim(expected));
  }
}

}  // namespace
}  // namespace fwk::snapshot

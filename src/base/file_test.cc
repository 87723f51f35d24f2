#include "base/file.h"

#include <sys/stat.h>

#include "base/atomic_file.h"
#include "base/mapped_file.h"
#include "base/path.h"
#include "base/testing/support.h"

namespace fwk {
namespace {

using testing::failure_of;
using testing::must;
using testing::TempFolder;

TEST(AtomicFile, AppearsOnlyWhenCommitted) {
  const TempFolder folder;
  {
    AtomicFile dropped = must(AtomicFile::create(folder / "file"));
    must(dropped.write(as_bytes("half")));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));

  must(make_folders(folder / "a/b", Durability::kSynced));
  must(write_file(folder / "a/b/file", as_bytes("whole"), Durability::kSynced));
  EXPECT_EQ(must(read_file(folder / "a/b/file")), "whole");
}

TEST(MappedFile, MapsAnEmptyFile) {
  const TempFolder folder;
  EXPECT_TRUE(must(MappedFile::open(folder.write("empty", ""))).bytes().empty());
}

TEST(OpenRegularFile, NamesWhatIsWrong) {
  const TempFolder folder;
  mkfifo((folder / "pipe").c_str(), 0600);
  EXPECT_EQ(failure_of(open_regular_file(folder / "pipe")), folder / "pipe is not a regular file");
  EXPECT_EQ(open_regular_file(folder / "absent").error().kind, ErrorKind::kNotFound);
}

TEST(Path, PlainNamesStayInsideTheirFolder) {
  EXPECT_TRUE(is_plain_name("My App..pdb"));
  for (const char* name : {"", ".", "..", "a/b", "..\\b", "a\nb"}) {
    EXPECT_FALSE(is_plain_name(name)) << name;
  }
  EXPECT_EQ(base_name("C:\\app/bin\\app.exe"), "app.exe");
  EXPECT_EQ(parent_folder("/app"), "/");
}

}  // namespace
}  // namespace fwk

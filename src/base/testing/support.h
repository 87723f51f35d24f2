#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "base/result.h"

namespace fwk::testing {

/// A new empty folder, removed with all in it when the test ends.
class TempFolder {
 public:
  TempFolder() : path_(::testing::TempDir() + "faultwake-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) std::abort();
  }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

  /// Writes a file inside the folder, with any folders on the way, and gives its path.
  std::string write(std::string_view name, std::string_view contents) const {
    std::string file = *this / name;
    std::filesystem::create_directories(std::filesystem::path(file).parent_path());
    std::ofstream(file, std::ios::binary) << contents;
    return file;
  }

 private:
  std::string path_;
};

/// The value of a call that the test needs to succeed.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

inline void must(const Status& status) {
  if (!status) throw std::runtime_error(status.error().message);
}

/// The message of a failed call; empty if it succeeded.
template <typename Outcome>
std::string failure_of(const Outcome& outcome) {
  return outcome ? "" : outcome.error().message;
}

/// For tests that read the public corpus, which skip without it.
class CorpusTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("FAULTWAKE_CORPUS") == nullptr) GTEST_SKIP() << "FAULTWAKE_CORPUS is not set";
  }
  static std::string corpus(std::string_view name) {
    return std::getenv("FAULTWAKE_CORPUS") + ("/" + std::string(name));
  }
};

}  // namespace fwk::testing

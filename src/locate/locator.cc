#include "locate/locator.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "locate/store_layout.h"

namespace fwk::locate {
namespace {

// Each open file holds a descriptor.
constexpr size_t kMostOpenFiles = 256;
constexpr size_t kMostMemoryPerFile = 32 << 20;

using Symbols = std::shared_ptr<const symbols::SymbolFile>;

}  // namespace

std::string user_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return fmt::format("{}/faultwake", cache);
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fmt::format("{}/.cache/faultwake", home) : "";
}

struct Locator::State {
  struct OpenFile {
    Symbols symbols;
    uint64_t last_use = 0;
  };

  Result<Symbols> open(const std::string& path, const FileStamp& stamp) {
    const std::lock_guard lock(mutex);
    auto place = files.find(path);
    if (place == files.end() || place->second.symbols->stamp() != stamp ||
        place->second.symbols->memory_used() > kMostMemoryPerFile) {
      const std::string indexes =
          options.cache_folder.empty() ? "" : options.cache_folder + "/indexes";
      FWK_TRY(Symbols opened, symbols::SymbolFile::open(path, indexes, options.depth));
      if (files.size() >= kMostOpenFiles) {
        files.erase(std::ranges::min_element(
            files, {}, [](const auto& file) { return file.second.last_use; }));
      }
      place = files.insert_or_assign(path, OpenFile{std::move(opened)}).first;
    }
    place->second.last_use = ++uses;
    return place->second.symbols;
  }

  const Options options;
  std::mutex mutex;
  std::unordered_map<std::string, OpenFile> files;
  uint64_t uses = 0;
};

Locator::Locator(Options options) : state_(new State{std::move(options)}) {}

Locator::~Locator() = default;

Located Locator::find(const stack::Module& module) {
  Located located;
  const std::optional<std::string> relative = breakpad_path(module);
  if (!relative) return located;
  for (const std::string& folder : state_->options.folders) {
    const bool is_single_file = folder.ends_with(".sym");
    const std::string path = is_single_file ? folder : folder + "/" + *relative;
    const Result<FileStamp> stamp = stamp_of(path);
    const Result<Symbols> symbols = stamp ? state_->open(path, *stamp) : stamp.error();
    if (symbols) {
      const symbols::Header& header = (*symbols)->header();
      if (is_single_file && header.module.debug_id != module.debug_id) continue;
      return {Outcome::kFound, *symbols, header.url};
    }
    if (symbols.error().kind == ErrorKind::kNotFound) continue;
    const bool is_corrupt = symbols.error().kind == ErrorKind::kInvalid;
    located = {.outcome = is_corrupt ? Outcome::kCorrupt : Outcome::kFailed,
               .problem = symbols.error().message};
  }
  return located;
}

}  // namespace fwk::locate

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stack/module.h"
#include "symbols/symbol_file.h"

namespace fwk::locate {

enum class Outcome {
  kFound,
  kMissing,  ///< Every source answered, and none has them.
  kCorrupt,  ///< A source has a file, but it cannot be used.
  kFailed,   ///< A source did not answer, so asking again later may find them.
};

/// What the search for one module's symbols gave.
struct Located {
  Outcome outcome = Outcome::kMissing;
  /// Set for kFound alone.
  std::shared_ptr<const symbols::SymbolFile> symbols;
  /// The URL that they were downloaded from, if any.
  std::string url;
  /// For kCorrupt and kFailed, the cause in one line.
  std::string problem;
};

struct Options {
  /// Symbol stores, or single `.sym` files, in the order to try them.
  std::vector<std::string> folders;
  /// Where indexes are kept; nothing is kept if empty.
  std::string cache_folder;
  symbols::IndexDepth depth = symbols::IndexDepth::kRecords;
};

/// `$XDG_CACHE_HOME/faultwake`, or `~/.cache/faultwake`; empty if neither variable is set.
std::string user_cache_folder();

/// Finds modules' symbols, and keeps those used lately open. Each search checks the folders again,
/// so a long-lived Locator sees new and changed files. Any thread may use it.
class Locator {
 public:
  explicit Locator(Options options);
  ~Locator();

  Located find(const stack::Module& module);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fwk::locate

#pragma once

#include <optional>

#include "report/output.h"
#include "report/reason.h"
#include "report/report.h"

namespace fwk::report {

enum class Extent : uint8_t {
  kAll,
  kCrashAndModules,  ///< All but the other threads: Breakpad's `-c`.
  kCrash,            ///< The heading and the crashing thread: rust-minidump's `--brief`.
  kCrashFrames,      ///< The crashing thread, a line for each frame: Breakpad's `-b`.
};

struct HumanOptions {
  Dialect dialect = Dialect::kRustMinidump;
  /// Opens with what happened and where, the missing symbols and any warnings, and lists the dump's
  /// annotations. Without it the layout is the peer's alone.
  bool explains = true;
  Extent extent = Extent::kAll;
  /// In place of the other threads and the modules, the thread of this number.
  std::optional<size_t> thread;
  /// Each frame's bytes, and the words among them that point into functions.
  bool stack_contents = false;
  /// In place of frames, every word of the stack and what it points to.
  bool stack_pointers = false;
  /// On 32-bit x86, a guess at each function's arguments.
  bool arguments = false;
};

/// Fails, having written nothing, if there is no thread of the number asked for.
Status write_human(const Report& report, const HumanOptions& options, Output& out);

}  // namespace fwk::report

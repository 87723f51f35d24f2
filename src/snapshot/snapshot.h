#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "snapshot/memory.h"
#include "snapshot/registers.h"
#include "stack/cpu.h"
#include "stack/event.h"
#include "stack/module.h"

namespace fwk::snapshot {

enum class Os : uint8_t {
  kUnknown,
  kWindows,
  kMacos,
  kIos,
  kLinux,
  kAndroid,
  kSolaris,
  kPs3,
  kNacl,
  kFuchsia,
};

struct System {
  Os os = Os::kUnknown;
  stack::Cpu cpu = stack::Cpu::kUnknown;
  uint32_t cpu_count = 0;
};

struct Thread {
  uint32_t id = 0;
  std::optional<std::string> name;
  /// For the requesting thread, those of the exception. None if the writer saved none.
  std::optional<Registers> registers;
  /// Empty if the writer saved none; `Snapshot::memory` may hold it all the same.
  MemoryRange stack;
  /// The thread that wrote the dump, whose stack says nothing of the program.
  bool wrote_dump = false;
};

struct LoadedModule {
  uint64_t base = 0;
  uint64_t size = 0;
  stack::Module identity;
  bool is_main = false;

  bool contains(uint64_t address) const { return address - base < size; }
  stack::ModuleOffset offset_of(uint64_t address) const {
    return stack::ModuleOffset{address - base};
  }
};

struct Exception {
  /// An NTSTATUS, a signal or a Mach exception.
  uint32_t code = 0;
  /// On Linux `si_code`; on Apple's systems the Mach exception's first code.
  uint32_t flags = 0;
  uint64_t address = 0;
  std::vector<uint64_t> parameters;
};

/// A stopped process, whatever it was read from. Its memory points into the bytes that it was read
/// from, which must outlive it.
struct Snapshot {
  System system;
  std::vector<Thread> threads;
  /// The position in `threads` of the one that crashed or asked for the dump.
  std::optional<size_t> requesting_thread;
  std::optional<Exception> exception;
  /// Sorted by base, with no overlaps.
  std::vector<LoadedModule> modules;
  /// A history, so ranges repeat and overlap.
  std::vector<LoadedModule> unloaded_modules;
  Memory memory;
  /// Sorted by address; empty if the writer saved none.
  std::vector<Mapping> mappings;
  /// Those that the writer put inside the dump.
  stack::Annotations annotations;
  /// One line for each part that was damaged and left out.
  std::vector<std::string> damage;

  /// The loaded module that holds `address`, or null.
  const LoadedModule* module_at(uint64_t address) const;
  const Mapping* mapping_at(uint64_t address) const;
};

}  // namespace fwk::snapshot

#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "debuginfo/dwarf/unit.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo::dwarf {

/// An entry of some unit.
struct EntryPlace {
  const Unit* unit = nullptr;
  uint64_t offset = 0;
};

/// The DWARF sections of one object, decompressed. Any thread may use it.
class DwarfFile {
 public:
  enum class Kind {
    kMain,  ///< Its `.debug_info` may be left compressed: see `streamed_info`.
    kSupplement,
    kSplit,  ///< A `.dwo` or `.dwp` file.
  };

  /// `object` and `supplement` must outlive it.
  static Result<std::unique_ptr<DwarfFile>> load(const Object& object, Kind kind,
                                                 Workspace& workspace,
                                                 const DwarfFile* supplement = nullptr);

  const Object& object() const { return object_; }
  Workspace& workspace() const { return workspace_; }
  const Sections& sections() const { return sections_; }
  const DwarfFile* supplement() const { return supplement_; }

  /// A large compressed `.debug_info` whose units stand alone is most of a conversion's memory, so
  /// it is left to be read one unit at a time. Otherwise this is null.
  const Section* streamed_info() const { return streamed_info_; }

  /// The table at the start of `bytes`; null once the allowance is spent.
  std::shared_ptr<const Abbreviations> abbreviations(Bytes bytes, Encoding encoding) const;

  /// The entry at an offset in `.debug_info`, in a unit whose nodes are read.
  EntryPlace entry_at(uint64_t offset) const;

 private:
  struct SharedUnit {
    Bytes bytes;
    std::once_flag opened;
    std::unique_ptr<Unit> unit;
  };

  DwarfFile(const Object& object, Workspace& workspace, const DwarfFile* supplement)
      : object_(object), workspace_(workspace), supplement_(supplement) {}

  Status unpack_sections(std::span<const std::pair<const Section*, Bytes*>> wanted);
  bool units_stand_alone() const;

  const Object& object_;
  Workspace& workspace_;
  const DwarfFile* supplement_;
  Sections sections_;
  const Section* streamed_info_ = nullptr;
  std::vector<Unpacked> storage_;

  mutable std::mutex abbreviations_lock_;
  mutable std::map<std::pair<const uint8_t*, Encoding>, std::shared_ptr<const Abbreviations>>
      abbreviations_;
  mutable std::once_flag units_listed_;
  mutable std::deque<SharedUnit> units_;
};

}  // namespace fwk::debuginfo::dwarf

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/mapped_file.h"
#include "cfi/table.h"
#include "debuginfo/identify.h"
#include "debuginfo/model/section.h"
#include "debuginfo/model/span.h"
#include "debuginfo/model/symbol_table.h"
#include "debuginfo/model/workspace.h"

namespace fwk::debuginfo {

namespace unwind {
class Records;
}

/// One ELF, PE or PDB file, or one slice of a Mach-O file, with its headers read.
class Object {
 public:
  virtual ~Object() = default;

  /// Adds the symbols that name code.
  virtual void read_symbols(SymbolTable& table, Workspace& workspace) = 0;
  /// Adds the unwind tables that are its format's own, and so not DWARF's.
  virtual void read_unwind_tables(unwind::Records& records, Workspace& workspace) const = 0;

  /// The first section of that name that has contents.
  const Section* find(std::string_view name) const;
  /// The contents of a section that is never compressed; none if it is absent.
  Bytes contents(std::string_view name) const;
  /// The bytes from a stated address to the end of its section.
  Bytes from(uint64_t address) const;

  /// The stated ranges of the sections that hold code, sorted and disjoint.
  const std::vector<Span>& code() const { return code_; }

  /// A stated range as module offsets. It is empty unless it starts in code, which is how one
  /// tells what the linker discarded.
  Span code_span(Span stated) const;

  /// Lets the system take back the memory of a part of the file that has been read.
  void release(Bytes part) const;

  Identity identity;
  Bytes bytes;
  cfi::Layout layout;
  /// The stated address of the module's first byte.
  uint64_t base = 0;
  std::vector<Section> sections;
  std::string path;
  /// Absent if the caller owns `bytes`.
  std::shared_ptr<const MappedFile> mapping;

 protected:
  /// Indexes `sections`, and sets what they tell of the holdings.
  void finish_sections();

 private:
  std::vector<Span> code_;
  /// Owned by the index of a section.
  std::vector<OwnedSpan> loaded_;
};

using Objects = std::vector<std::unique_ptr<Object>>;

/// The NUL-terminated text at `offset`, cut at kMaxNameSize; empty if it is out of bounds.
std::string_view text_at(Bytes table, uint64_t offset);

/// Text from a file, made fit for one line of a message or a record.
std::string printable(std::string_view text);

}  // namespace fwk::debuginfo

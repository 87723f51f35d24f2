#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "debuginfo/pdb/msf.h"

namespace fwk::debuginfo::pdb {

/// DEBUG_S_*
enum class Subsection : uint32_t {
  kLines = 0xf2,
  kChecksums = 0xf4,
  kInlineeLines = 0xf6,
  kImports = 0xf7,
  kExports = 0xf8,
};

/// What one of the linker's inputs left in a PDB.
struct ModuleRecords {
  Unpacked stream;
  Bytes symbols;
  std::multimap<Subsection, Bytes> subsections;
  bool is_whole = true;

  /// The first of that kind; empty if there is none.
  Bytes subsection(Subsection kind) const;
};

/// The linker's inputs. Any thread may use it.
class ModuleList {
 public:
  /// `list` is their part of the DBI stream. `msf` must outlive this.
  ModuleList(const Msf& msf, Bytes list);

  size_t size() const { return modules_.size(); }
  uint32_t stream_size(size_t index) const { return msf_.size_of(modules_[index].stream); }
  ModuleRecords read(size_t index) const;

  /// The PDB's id for one that `module` uses. With link-time code generation, MSVC names a function
  /// inlined from another input by that input's own id. 0 if it can't be traced.
  uint32_t global_id(uint32_t id, const ModuleRecords& module, Bytes strings) const;

 private:
  struct Place {
    uint16_t stream;
    uint32_t symbols_size;
    uint32_t old_lines_size;
    uint32_t subsections_size;
  };

  const Msf& msf_;
  std::vector<Place> modules_;
  /// In lower case.
  std::map<std::string, size_t> by_name_;
  mutable std::mutex lock_;
  mutable std::map<size_t, std::map<uint32_t, uint32_t>> exports_;
};

}  // namespace fwk::debuginfo::pdb

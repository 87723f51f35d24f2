#pragma once

#include "debuginfo/model/object.h"
#include "debuginfo/unwind/records.h"

namespace fwk::debuginfo::unwind {

// Each reads one kind of table, if the object has it, and skips the entries that are damaged.

/// `.eh_frame` or `.debug_frame`.
Status read_call_frames(const Object& object, cfi::Flavor flavor, Records& records,
                        Workspace& workspace);

/// `.ARM.exidx`
void read_arm_index(const Object& object, Records& records);

/// Mach-O's `__unwind_info`.
void read_compact_unwind(const Object& object, Records& records, Workspace& workspace);

/// A PE file's table of functions (`.pdata`).
void read_windows_x64(const Object& object, Bytes table, Records& records, Workspace& workspace);
void read_windows_arm64(const Object& object, Bytes table, Records& records, Workspace& workspace);

/// Code that such a table does not list never moves the stack pointer, and so unwinds by `row`.
void add_windows_leaves(const Object& object, std::vector<Span> listed, const cfi::Row& row,
                        uint32_t return_column, Records& records);

}  // namespace fwk::debuginfo::unwind

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "debuginfo/model/span.h"
#include "debuginfo/model/workspace.h"

namespace fwk::debuginfo {

struct SourcePlace {
  TextId file{};
  uint32_t line = 0;

  bool operator==(const SourcePlace&) const = default;
};

/// Code that comes from one line, in module offsets.
struct SourceSpan : Span {
  SourcePlace place;
};

/// Offsets in these two count from the function's start.
struct Line {
  uint32_t offset;
  uint32_t size;
  SourcePlace place;
};

struct InlineCall {
  /// 0 for a call that the function itself makes.
  uint32_t depth;
  SourcePlace site;
  TextId callee;

  bool operator==(const InlineCall&) const = default;
};

struct InlinedCode {
  uint32_t offset;
  uint32_t size;
  InlineCall call;
};

/// One unbroken piece of a function, in module offsets. It is under 4 GiB.
struct Function : Span {
  /// Still mangled, if it was.
  TextId name{};
  uint32_t parameter_size = 0;
  /// The linker gave several functions this code.
  bool is_folded = false;
  /// Sorted and disjoint.
  std::vector<Line> lines;
  /// A call comes before the calls inside it, which lie within its code.
  std::vector<InlinedCode> inlines;

  /// Takes its part of `sorted`, which are disjoint.
  void set_lines(const std::vector<SourceSpan>& sorted);
  void cut_at(uint64_t new_end);
};

/// Sorts functions and makes them disjoint. Of those that start together the first is kept.
void remove_overlaps(std::vector<Function>& functions);

}  // namespace fwk::debuginfo

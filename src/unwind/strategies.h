#pragma once

#include <optional>

#include "unwind/walk_context.h"

// The ways to find a frame's caller, best first. Each gives none when it does not apply, or when
// what it finds cannot be a caller.

namespace fwk::unwind {

enum class RuleOutcome {
  kCaller,      ///< The caller is set.
  kOutermost,   ///< The rules say that there is no caller.
  kNullCaller,  ///< They give a null or tiny return address, which may mean the same.
  kOffStack,    ///< They point past the part of the stack that was saved.
  kUnusable,    ///< There are no rules, or they give nonsense.
};

/// Follows the unwind rules of the frame's code.
RuleOutcome caller_by_rules(WalkContext& context, const Cursor& callee, Cursor& caller);

/// Crosses a signal frame that no rules describe.
std::optional<Cursor> caller_by_signal_frame(WalkContext& context, const Cursor& callee);

/// For an interrupted function that has made no frame, or a call that landed outside code.
std::optional<Cursor> caller_of_leaf(WalkContext& context, const Cursor& callee);

/// True for the frame that ends a chain which all code keeps: the thread's first.
bool ends_frame_chain(WalkContext& context, const Cursor& frame);

std::optional<Cursor> caller_by_frame_pointer(WalkContext& context, const Cursor& callee);

/// Searches the stack for the return address. `chained`, the frame pointer's answer if it gave one,
/// is returned unless a frame that keeps no frame pointer is found below it.
std::optional<Cursor> caller_by_scan(WalkContext& context, const Cursor& callee,
                                     const std::optional<Cursor>& chained);

}  // namespace fwk::unwind

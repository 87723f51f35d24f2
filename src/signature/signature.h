#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "signature/crash.h"

namespace fwk::signature {

/// The innermost call that is not plumbing.
struct Blame {
  size_t thread = 0;
  size_t frame = 0;
  /// A position in the frame's `inlines`; none for the frame's own function.
  std::optional<size_t> inline_call;
  /// Points to the same text as the Crash does.
  Source source;
};

struct Signature {
  std::string text;
  /// The names of the first 40 calls, joined by " | ".
  std::string proto_signature;
  /// What was odd about the input. They quote none of it.
  std::vector<std::string> notes;
  /// None if the signature names no frame.
  std::optional<Blame> blame;
};

struct Rules;

/// Makes signatures. Cheap to copy, and any thread may use it.
class Generator {
 public:
  /// With the built-in lists.
  Generator();

  /// With the built-in lists, and the entries of those list files that `folder` has.
  static Result<Generator> extended_by(const std::string& folder);

  /// With Socorro's four list files from `folder`, giving Socorro's exact answers.
  static Result<Generator> like_socorro(const std::string& folder);

  Signature generate(const Crash& crash) const;

 private:
  explicit Generator(std::shared_ptr<const Rules> rules) : rules_(std::move(rules)) {}

  std::shared_ptr<const Rules> rules_;
};

}  // namespace fwk::signature

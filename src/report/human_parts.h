#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/call_memo.h"
#include "report/human.h"

// The pieces of the report for people.

namespace fwk::report {

void write_opening(const Report& report, Output& out);

/// The system, the crash and the process.
void write_heading(const Report& report, const HumanOptions& options, Output& out);

/// Writes the frames of threads.
class StackWriter {
 public:
  StackWriter(const Report& report, const HumanOptions& options, Output& out);

  void write(size_t position);

 private:
  void write_place(const Call& call) const;
  void write_registers(const snapshot::Registers& registers) const;

  struct Label {
    std::string text;
    stack::Register number;
  };

  const Report& report_;
  const HumanOptions& options_;
  Output& out_;
  const unsigned digits_;
  std::vector<Label> labels_;
  CallMemo places_;
};

/// The stack between a frame and its caller.
void write_stack_contents(const Report& report, const unwind::Frame& frame,
                          const unwind::Frame& caller, Output& out);
void write_stack_pointers(const Report& report, size_t position, bool with_bytes, Output& out);

/// `frames` begin with the one whose arguments are wanted.
void write_arguments(const Report& report, std::span<const unwind::Frame> frames, Output& out);

inline unsigned address_digits(const Report& report) {
  return 2 * stack::facts_of(report.snapshot.system.cpu).word_size;
}

}  // namespace fwk::report

#pragma once

#include <algorithm>
#include <csignal>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/testing/support.h"
#include "snapshot/context.h"
#include "snapshot/read.h"
#include "wire/minidump_codes.h"
#include "wire/minidump_writer.h"

namespace fwk::snapshot::testing {

/// Makes small minidumps for tests:
///
///     DumpBuilder dump(stack::Cpu::kAmd64);
///     dump.module("/bin/app", 0x400000, 0x1000, "build id")
///         .thread(7, {{"rip", 0x400010}, {"rsp", 0x8000}})
///         .words(0x8000, {0x400123, 0})
///         .crash(7, SIGSEGV);
///     const Snapshot snapshot = dump.snapshot();
class DumpBuilder {
 public:
  using RegisterValues = std::map<std::string_view, uint64_t>;

  explicit DumpBuilder(stack::Cpu cpu = stack::Cpu::kAmd64,
                       wire::Platform platform = wire::kPlatformLinux,
                       std::endian order = std::endian::little)
      : cpu_(cpu) {
    contents.order = order;
    contents.system = {.processor_architecture = wire::architecture_of(cpu),
                       .number_of_processors = 1,
                       .platform_id = platform};
  }

  /// The first is the main module. `build_id` is raw bytes.
  DumpBuilder& module(std::string path, uint64_t base, uint32_t size, std::string build_id = "") {
    contents.modules.push_back({base, size, std::move(path), std::move(build_id)});
    return *this;
  }

  /// Its stack is the memory that holds its stack pointer. Registers not named are zero.
  DumpBuilder& thread(uint32_t id, const RegisterValues& registers, std::string name = "") {
    Registers values;
    for (const auto& [which, value] : registers)
      values.set(stack::find_register(cpu_, which).value(), value);
    contents.threads.push_back({id, std::move(name), write_context(values, 0, cpu_, contents.order),
                                values.get(stack::facts_of(cpu_).sp).value_or(0)});
    return *this;
  }

  DumpBuilder& memory(uint64_t address, std::string bytes) {
    contents.memory.push_back({address, std::move(bytes)});
    std::ranges::sort(contents.memory, {}, &wire::DumpContents::Block::address);
    return *this;
  }

  /// Memory made of words of the CPU's width.
  DumpBuilder& words(uint64_t address, const std::vector<uint64_t>& values) {
    if (stack::facts_of(cpu_).word_size == 8)
      return memory(address, wire::encode(contents.order, values));
    return memory(
        address, wire::encode(contents.order, std::vector<uint32_t>(values.begin(), values.end())));
  }

  /// An exception on a thread that was added before.
  DumpBuilder& crash(uint32_t thread_id, uint32_t code = SIGSEGV, uint32_t flags = 0,
                     uint64_t address = 0, const std::vector<uint64_t>& parameters = {}) {
    wire::ExceptionRecord record = {.exception_code = code,
                                    .exception_flags = flags,
                                    .exception_address = address,
                                    .number_parameters = static_cast<uint32_t>(parameters.size())};
    std::ranges::copy(parameters, record.exception_information.begin());
    const auto thread =
        std::ranges::find(contents.threads, thread_id, &wire::DumpContents::SavedThread::id);
    contents.exception = {thread_id, record, thread->context};
    return *this;
  }

  DumpBuilder& stream(uint32_t type, std::string bytes) {
    contents.plain_streams.push_back({type, std::move(bytes)});
    return *this;
  }

  std::string bytes() const { return fwk::testing::must(wire::write_minidump(contents)); }

  /// Points into this builder, until the next call.
  Snapshot snapshot() {
    file_ = bytes();
    return fwk::testing::must(read_snapshot(as_bytes(file_)));
  }

  /// For what the methods above do not cover.
  wire::DumpContents contents;

 private:
  stack::Cpu cpu_;
  std::string file_;
};

}  // namespace fwk::snapshot::testing

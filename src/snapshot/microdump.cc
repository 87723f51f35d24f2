#include "snapshot/microdump.h"

#include "base/path.h"
#include "base/text.h"
#include "snapshot/context.h"
#include "snapshot/linux.h"
#include "snapshot/modules.h"

namespace fwk::snapshot {
namespace {

constexpr std::string_view kLogTag = "google-breakpad";
constexpr std::string_view kBegin = "-----BEGIN BREAKPAD MICRODUMP-----";
constexpr std::string_view kEnd = "-----END BREAKPAD MICRODUMP-----";

std::optional<uint64_t> take_hex(std::string_view& text) {
  return parse_integer<uint64_t>(take_until(text, ' '), 16);
}

stack::Cpu cpu_named(std::string_view name) {
  using enum stack::Cpu;
  if (name == "x86_64") return kAmd64;
  if (name == "riscv32") return kRiscv;
  for (const stack::Cpu cpu : {kX86, kArm, kArm64, kMips, kMips64, kRiscv64}) {
    if (stack::facts_of(cpu).name == name) return cpu;
  }
  return kUnknown;
}

// What follows the log's own prefix; none for another program's line.
std::optional<std::string_view> message_of(std::string_view line) {
  const size_t tag = line.find(kLogTag);
  const size_t colon = tag == std::string_view::npos ? tag : line.find(": ", tag);
  if (colon == std::string_view::npos) return std::nullopt;
  return line.substr(colon + 2);
}

class MicrodumpReader {
 public:
  /// False for a line that is damaged.
  bool read_line(std::string_view line) {
    const std::string_view kind = take_until(line, ' ');
    if (kind == "O") return read_system(line);
    if (kind == "R") return read_reason(line);
    if (kind == "S") return line.starts_with("0 ") || read_stack(line);
    if (kind == "M") return read_module(line);
    if (kind == "C") context_ = from_hex(line).value_or(std::vector<uint8_t>());
    if (kind == "G" && line != "UNKNOWN") {
      Gpu& gpu = snapshot_.system.gpu;
      for (std::string* field : {&gpu.version, &gpu.vendor, &gpu.renderer})
        *field = take_until(line, '|');
    }
    if (kind == "V") {
      snapshot_.annotations["ProductName"] = take_until(line, ':');
      snapshot_.annotations["Version"] = line;
    }
    if (kind == "P") snapshot_.annotations["ProcessType"] = line;
    return true;
  }

  Result<Snapshot> finish(size_t damaged_lines) && {
    Thread thread = {.registers =
                         read_context(context_, snapshot_.system.cpu, std::endian::little)};
    if (!thread.registers) return invalid("the microdump has no readable registers");
    snapshot_.decoded_memory = std::make_shared<const std::string>(std::move(stack_));
    thread.stack = {stack_address_, as_bytes(*snapshot_.decoded_memory)};
    snapshot_.memory = Memory({thread.stack}, std::endian::little);
    snapshot_.threads.push_back(std::move(thread));
    arrange(snapshot_.modules);
    if (damaged_lines > 0)
      snapshot_.damage.push_back(fmt::format("{} of its lines cannot be read", damaged_lines));
    return std::move(snapshot_);
  }

 private:
  // A arm 08 armv8l Nokia/TA-1025_00WW/PLE:7.1.1
  bool read_system(std::string_view line) {
    System& system = snapshot_.system;
    const std::string_view os = take_until(line, ' ');
    system.os = os == "A" ? Os::kAndroid : os == "L" ? Os::kLinux : Os::kUnknown;
    system.cpu = cpu_named(take_until(line, ' '));
    system.cpu_count = take_hex(line).value_or(0);
    take_until(line, ' ');  // the hardware's architecture, which can be wider than the program's
    system.os_extra = line;
    return system.cpu != stack::Cpu::kUnknown;
  }

  // 00000005 SIGTRAP 4A7CB000
  bool read_reason(std::string_view line) {
    const auto signal = take_hex(line);
    const std::string_view name = take_until(line, ' ');
    const auto address = take_hex(line);
    if (!signal || !address) return false;
    snapshot_.exception = {
        .code = static_cast<uint32_t>(*signal), .address = *address, .name = std::string(name)};
    return true;
  }

  // The log can drop lines. Zeros in place of a short gap keep the frames above it in reach.
  bool read_stack(std::string_view line) {
    constexpr uint64_t kLargestStackWithGaps = 1 << 20;
    const auto address = take_hex(line);
    const auto bytes = from_hex(line);
    if (!address || !bytes) return false;
    if (stack_.empty()) stack_address_ = *address;
    const uint64_t offset = *address - stack_address_;
    const bool follows = offset == stack_.size();
    if (!follows && (offset < stack_.size() || offset > kLargestStackWithGaps)) return false;
    stack_.resize(offset);
    stack_ += as_text(*bytes);
    return follows;
  }

  // AAAAA000 00000000 00005000 8D2477F3B51997BDCC3733B8D1F920BE0 app_process32
  bool read_module(std::string_view line) {
    const auto base = take_hex(line);
    take_hex(line);  // the offset in the file
    const auto size = take_hex(line);
    const auto id = stack::normal_debug_id(take_until(line, ' '));
    if (!base || !size || !id) return false;
    if (line.ends_with(kDeletedSuffix)) line.remove_suffix(kDeletedSuffix.size());
    const std::string_view name = line.empty() ? kUnnamedModule : line;
    const bool has_id = id->find_first_not_of('0') != std::string::npos;
    snapshot_.modules.push_back({.base = *base,
                                 .size = *size,
                                 .identity = {.code_file = std::string(name),
                                              .debug_file = std::string(base_name(name)),
                                              .debug_id = has_id ? *id : ""},
                                 .id_source = IdSource::kMicrodump});
    return true;
  }

  // A microdump is always of a crash, though older ones do not say of what kind.
  Snapshot snapshot_ = {
      .format = Format::kMicrodump, .requesting_thread = 0, .exception = Exception()};
  std::vector<uint8_t> context_;
  uint64_t stack_address_ = 0;
  std::string stack_;
};

}  // namespace

bool holds_microdump(std::string_view log) {
  return contains(log, kBegin);
}

Result<Snapshot> read_microdump(std::string_view log) {
  const size_t begin = std::min(log.find(kBegin), log.size());
  // On Linux it goes to standard error, where lines have no prefix.
  const std::string_view before = log.substr(0, begin);
  const bool has_prefix = contains(before.substr(before.rfind('\n') + 1), kLogTag);
  log.remove_prefix(begin);

  MicrodumpReader reader;
  size_t damaged_lines = 0;
  while (!log.empty()) {
    const std::string_view line = take_line(log);
    const std::optional<std::string_view> message = has_prefix ? message_of(line) : line;
    if (!message) continue;
    if (message->starts_with(kEnd)) return std::move(reader).finish(damaged_lines);
    damaged_lines += reader.read_line(trim(*message)) ? 0 : 1;
  }
  return invalid("the microdump is truncated: it has no END line");
}

}  // namespace fwk::snapshot

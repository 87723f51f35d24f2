#include "base/path.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/line_filter.h"
#include "cli/progress.h"
#include "locate/locator.h"
#include "report/output.h"

namespace fwk::cli {
namespace {

void write_call(report::Output& out, const symbols::SourceFrame& call) {
  out << report::Shown{call.function} << '\n';
  out << report::Shown{call.file.empty() ? "??" : call.file} << ':' << call.line.value_or(0)
      << '\n';
}

std::optional<uint64_t> parse_address(std::string_view digits) {
  if (!take_prefix(digits, "0x")) take_prefix(digits, "0X");
  return parse_integer<uint64_t>(digits, 16);
}

class AddressAnswerer final : public LineAnswerer {
 public:
  explicit AddressAnswerer(const symbols::SymbolFile& symbols) : symbols_(symbols) {}

  void look_ahead(std::string_view lines) override {
    if (lines_seen_++ % symbols::kPrefetchBatch != 0) return;
    std::array<stack::ModuleOffset, symbols::kPrefetchBatch> offsets{};
    for (stack::ModuleOffset& offset : offsets)
      offset = stack::ModuleOffset{parse_address(take_line(lines)).value_or(0)};
    symbols_.prefetch(offsets);
  }

  Status answer(std::string_view line, report::Output& out) override {
    const std::optional<uint64_t> address = parse_address(line);
    if (!address || !symbols_.resolve(stack::ModuleOffset{*address}, found_)) {
      out << "??\n??:0\n";
      return address ? Status() : invalid("not a hex address");
    }
    for (const symbols::SourceFrame& call : found_.inlines) write_call(out, call);
    write_call(out, found_.outer);
    return {};
  }

 private:
  const symbols::SymbolFile& symbols_;
  symbols::Resolution found_;
  size_t lines_seen_ = 0;
};

class Symbolicate final : public Command {
 public:
  Usage usage() override {
    return {"symbolicate",
            "Print the functions and lines at the hex module offsets on standard input",
            "echo 0x1a2b | faultwake symbolicate libshop.so",
            {{"FILE", &path_, "A .sym file, a binary or a debug file", "", true},
             {"--id", &id_, "The debug id to choose in a fat file", "DEBUG_ID"}}};
  }

  Result<int> run() override {
    FWK_TRY(const auto symbols, open_symbols());
    constexpr size_t kBytesPerThread = 16 << 10;
    return answer_lines([&] { return std::make_unique<AddressAnswerer>(*symbols); },
                        kBytesPerThread);
  }

 private:
  Result<std::shared_ptr<const symbols::SymbolFile>> open_symbols() const {
    const Progress progress(fmt::format("reading {}", base_name(path_)));
    locate::Locator locator(
        {.cache_folder = locate::user_cache_folder(), .depth = symbols::IndexDepth::kLines});
    return locator.open(path_, id_);
  }

  std::string path_;
  std::string id_;
};

}  // namespace

std::unique_ptr<Command> symbolicate_command() {
  return std::make_unique<Symbolicate>();
}

}  // namespace fwk::cli

#include "signature/signature.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/json_writer.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "signature/crash_reader.h"

namespace fwk::cli {
namespace {

constexpr size_t kReadSize = 1 << 20;
constexpr size_t kMaxLineSize = 256 << 20;
/// Less input than this is not worth a thread.
constexpr size_t kLeastShare = 128 << 10;

std::string signature_json(const signature::Signature& made) {
  JsonWriter json;
  json.object([&] {
    json.member("signature", made.text);
    json.member("proto_signature", made.proto_signature);
    json.key("notes").array(made.notes, [&](const std::string& note) { json.value(note); });
    json.key("blame");
    if (!made.blame) return json.value(nullptr);
    json.object([&] {
      json.member("thread", made.blame->thread);
      json.member("frame", made.blame->frame);
      json.member("function", made.blame->source.function);
      json.member("file", made.blame->source.file);
      json.member("line", made.blame->source.line);
    });
  });
  return std::string(json.text());
}

/// One thread's run of lines.
struct SignatureShare {
  signature::CrashReader reader;
  std::string_view input;
  std::string output;
  size_t lines = 0;
  std::vector<std::pair<size_t, Error>> errors;

  void sign(const signature::Generator& generator, bool as_json) {
    output.clear();
    errors.clear();
    for (lines = 0; !input.empty(); ++lines, output += '\n') {
      const std::string_view line = trim(without_bom(take_line(input)));
      if (line.empty()) continue;
      if (const Result<const signature::Crash*> crash = reader.read(line)) {
        const signature::Signature made = generator.generate(**crash);
        output += as_json ? signature_json(made) : made.text;
      } else {
        errors.emplace_back(lines, crash.error());
      }
    }
  }
};

class SignatureCommand : public Command {
 public:
  Usage usage() override {
    return {"signature",
            "Read one crash as JSON from each line of standard input, and print its signature",
            "faultwake-stackwalk --json crash.dmp symbols | faultwake signature",
            {{"--rules", &socorro_lists_,
              "Use Socorro's four lists from this folder, and give its exact answers", "DIR"},
             {"--extend", &extensions_, "Add the lists in this folder to the built-in ones", "DIR"},
             {"--json", &as_json_, "Print the proto-signature, notes and blamed frame too"}}};
  }

  Result<int> run() override {
    FWK_TRY(const signature::Generator generator, make_generator());
    shares_ = std::vector<SignatureShare>(core_count());
    std::optional<Progress> progress;
    if (isatty(STDIN_FILENO) == 0 && isatty(STDOUT_FILENO) == 0) progress.emplace("signing");
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, kReadSize);  // So that a pipe can feed every core.

    // Whatever has arrived is answered at once, so another program can ask line by line.
    std::string buffer;
    for (size_t held = 0;;) {
      if (held > kMaxLineSize) return invalid("line {} is over 256 MiB", lines_done_ + 1);
      buffer.resize(std::max(buffer.size(), held + kReadSize));
      const ssize_t count = read(STDIN_FILENO, &buffer[held], kReadSize);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return errno_error("cannot read", "standard input");
      const size_t last_break = std::string_view(&buffer[held], count).rfind('\n');
      if (count > 0 && last_break == std::string_view::npos) {
        held += count;
        continue;
      }
      const size_t whole = count == 0 ? held : held + last_break + 1;
      FWK_CHECK(sign_lines(generator, {buffer.data(), whole}));
      if (count == 0) return failed_ ? 1 : 0;
      held = held + count - whole;
      std::copy_n(&buffer[whole], held, buffer.begin());
    }
  }

 private:
  Result<signature::Generator> make_generator() const {
    if (socorro_lists_.empty()) return signature::Generator::extended_by(extensions_);
    if (!extensions_.empty()) return invalid("--extend adds to the lists that --rules replaces");
    return signature::Generator::like_socorro(socorro_lists_);
  }

  Status sign_lines(const signature::Generator& generator, std::string_view text) {
    const size_t count = std::clamp<size_t>(text.size() / kLeastShare, 1, shares_.size());
    for (size_t i = 0; i < count; ++i) {
      const size_t end = std::min(text.find('\n', text.size() / (count - i)), text.size());
      shares_[i].input = text.substr(0, end + 1);
      text.remove_prefix(shares_[i].input.size());
    }
    parallel_for(count, [&](size_t i) { shares_[i].sign(generator, as_json_); });
    for (const SignatureShare& share : std::span(shares_).first(count)) {
      for (const auto& [line, error] : share.errors) {
        warn(fmt::format("line {}: {}", lines_done_ + line + 1, error.message));
        failed_ = true;
      }
      lines_done_ += share.lines;
      FWK_CHECK(print(share.output));
    }
    return {};
  }

  std::string socorro_lists_;
  std::string extensions_;
  bool as_json_ = false;
  std::vector<SignatureShare> shares_;
  size_t lines_done_ = 0;
  bool failed_ = false;
};

}  // namespace

std::unique_ptr<Command> signature_command() {
  return std::make_unique<SignatureCommand>();
}

}  // namespace fwk::cli

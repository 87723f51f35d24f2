#include "signature/signature.h"

#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/line_filter.h"
#include "signature/crash_reader.h"

namespace fwk::cli {
namespace {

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

class CrashAnswerer final : public LineAnswerer {
 public:
  CrashAnswerer(const signature::Generator& generator, bool as_json)
      : generator_(generator), as_json_(as_json) {}

  Status answer(std::string_view line, report::Output& out) override {
    FWK_TRY(const signature::Crash* crash, reader_.read(line));
    const signature::Signature made = generator_.generate(*crash);
    as_json_ ? out << signature_json(made) : out << made.text;
    return {};
  }

 private:
  const signature::Generator& generator_;
  const bool as_json_;
  signature::CrashReader reader_;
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
    constexpr size_t kBytesPerThread = 128 << 10;
    return answer_lines([&] { return std::make_unique<CrashAnswerer>(generator, as_json_); },
                        kBytesPerThread);
  }

 private:
  Result<signature::Generator> make_generator() const {
    if (socorro_lists_.empty()) return signature::Generator::extended_by(extensions_);
    if (!extensions_.empty()) return invalid("--extend adds to the lists that --rules replaces");
    return signature::Generator::like_socorro(socorro_lists_);
  }

  std::string socorro_lists_;
  std::string extensions_;
  bool as_json_ = false;
};

}  // namespace

std::unique_ptr<Command> signature_command() {
  return std::make_unique<SignatureCommand>();
}

}  // namespace fwk::cli

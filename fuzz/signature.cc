#include "signature/signature.h"

#include "base/bytes.h"
#include "signature/crash_reader.h"
#include "signature/python_text.h"
#include "signature/shutdown_timeout.h"
#include "signature/socorro_names.h"

// The input is tried as a document, and as each text in one that has a parser of its own.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fwk::signature;
  const std::string_view text = fwk::as_text({data, size});
  const auto check = [](const Crash& crash) {
    const std::string signature = Generator().generate(crash).text;
    if (signature.empty() || first_characters(signature, 255) != signature) __builtin_trap();
  };
  static CrashReader reader;
  if (const auto crash = reader.read(text)) check(**crash);
  check({.threads = {{.frames = {{.source = {.function = text}}}}}});
  check({.java_stack_trace = text});

  std::string name;
  append_socorro_name({.function = text}, {}, name);
  if (!text.empty()) append_socorro_name({.function = text, .file = "/main.rs"}, {}, name);
  shutdown_timeout_signature(text);
  return 0;
}

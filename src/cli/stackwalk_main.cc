#include <malloc.h>

#include "base/path.h"
#include "cli/stackwalk.h"

namespace fwk::cli {
namespace {

Persona persona_named(std::string_view program) {
  if (program == "minidump-stackwalk") return Persona::kRustMinidump;
  if (program == "minidump_stackwalk" || program == "microdump_stackwalk")
    return Persona::kBreakpad;
  if (program == "minidump_dump") return Persona::kBreakpadDump;
  return program == "stackwalker" ? Persona::kSocorro : Persona::kOwn;
}

}  // namespace
}  // namespace fwk::cli

int main(int argc, char** argv) {
  using namespace fwk::cli;
  // A short run is better off growing its heap in a few large steps than in many small ones.
  mallopt(M_TOP_PAD, 4 << 20);
  const std::string_view program = fwk::base_name(argc > 0 ? argv[0] : "");
  const Persona persona = persona_named(program);
  const int code =
      run_command(*stackwalk_command_as(persona), program, {argv, static_cast<size_t>(argc)});
  const bool tells_usage_apart = persona == Persona::kOwn || persona == Persona::kRustMinidump;
  return code == kBadUsage && !tells_usage_apart ? 1 : code;
}

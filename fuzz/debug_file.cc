#include "debuginfo/formats.h"
#include "debuginfo/sym_writer.h"

// Seed it with small ELF, PE, PDB and Mach-O files, such as those that the tests build.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fwk::debuginfo;
  fwk::Result<Objects> objects = parse_objects({data, size}, "fuzzed");
  if (!objects) return 0;
  ModuleFiles files{.members = *std::move(objects)};
  // The file stands in for its own companions, so that their readers run too.
  files.companions = {files.members.front().get(),
                      {files.members.front().get()},
                      [](std::string_view, std::string_view) { return Objects(); }};
  Workspace workspace;
  if (const auto module =
          convert(files, SymDialect::kExtended, workspace, [](uint64_t, uint64_t) {})) {
    static_cast<void>(write_sym(*module, workspace, [](fwk::Bytes) { return fwk::Status(); }));
  }
  return 0;
}

#include "base/mapped_file.h"
#include "cli/commands.h"
#include "debuginfo/elf/elf.h"
#include "debuginfo/formats.h"
#include "locate/debug_file.h"

namespace fwk::cli {
namespace {

/// The child process behind `locate::describe`.
class SymbolsDescribe final : public Command {
 public:
  Usage usage() override {
    return {"symbols describe",
            "",
            "faultwake symbols describe libshop.so",
            {{"FILE", &path_, "Any file", "", true}}};
  }

  Result<int> run() override {
    FWK_TRY(const MappedFile file, MappedFile::open(path_));
    std::vector<locate::NativeModule> modules;
    if (debuginfo::looks_like_object(file.bytes())) {
      FWK_TRY(const debuginfo::Objects objects, debuginfo::parse_objects(file.bytes(), path_));
      for (const auto& object : objects) {
        const debuginfo::Holdings& holds = object->identity.holds;
        const auto link = debuginfo::elf::supplement_link(*object);
        modules.push_back({object->identity.module, holds.code, holds.debug_info,
                           holds.symbol_table, link ? link->id : ""});
      }
    }
    FWK_CHECK(print(locate::to_json(modules)));
    return 0;
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> symbols_describe_command() {
  return std::make_unique<SymbolsDescribe>();
}

}  // namespace fwk::cli

#include "debuginfo/pdb/module_list.h"

#include "base/text.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo::pdb {

Bytes ModuleRecords::subsection(Subsection kind) const {
  const auto found = subsections.find(kind);
  return found != subsections.end() ? found->second : Bytes();
}

ModuleList::ModuleList(const Msf& msf, Bytes list) : msf_(msf) {
  for (ByteReader reader(list); !reader.at_end(); reader.skip(-reader.position() % 4)) {
    reader.skip(34);
    const Place place{reader.u16(), reader.u32(), reader.u32(), reader.u32()};
    reader.skip(16);
    const std::string_view name = reader.c_string();
    reader.c_string();  // its library
    if (!reader.ok()) break;
    by_name_.emplace(ascii_lower(name), modules_.size());
    modules_.push_back(place);
  }
}

ModuleRecords ModuleList::read(size_t index) const {
  const Place& place = modules_[index];
  ModuleRecords module{msf_.read(place.stream)};
  ByteReader stream(module.stream.bytes);
  module.symbols = stream.bytes(place.symbols_size);
  stream.skip(place.old_lines_size);
  ByteReader reader = stream.section(place.subsections_size);
  for (; !reader.at_end(); reader.skip(-reader.position() % 4)) {
    const Subsection kind{reader.u32()};
    module.subsections.emplace(kind, reader.bytes(reader.u32()));
  }
  module.is_whole = reader.ok();
  return module;
}

uint32_t ModuleList::global_id(uint32_t id, const ModuleRecords& module, Bytes strings) const {
  if (id >> 31 == 0) return id;
  // Its bits choose one of the lists of imports, and then a place in that.
  ByteReader imports(module.subsection(Subsection::kImports));
  for (uint32_t skipped = 0; skipped < (id >> 20 & 0x7ff); ++skipped) {
    imports.skip(4);
    imports.skip(uint64_t{4} * imports.u32());
  }
  const auto source = by_name_.find(ascii_lower(text_at(strings, imports.u32())));
  ByteReader list = imports.section(uint64_t{4} * imports.u32());
  list.skip(4 * (id & 0xfffff));
  const uint32_t local_id = list.u32();
  if (!list.ok() || source == by_name_.end()) return 0;

  const std::lock_guard guard(lock_);
  auto [exports, is_new] = exports_.try_emplace(source->second);
  if (is_new) {
    const ModuleRecords other = read(source->second);
    for (ByteReader pairs(other.subsection(Subsection::kExports)); !pairs.at_end();) {
      const uint32_t own = pairs.u32();
      exports->second.emplace(own, pairs.u32());
    }
  }
  return exports->second[local_id];
}

}  // namespace fwk::debuginfo::pdb

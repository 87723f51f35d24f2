#include "debuginfo/formats.h"

#include "base/path.h"
#include "debuginfo/elf/elf.h"
#include "debuginfo/macho/macho.h"
#include "debuginfo/pdb/msf.h"
#include "debuginfo/pdb/pdb.h"
#include "debuginfo/pe/pe.h"

namespace fwk::debuginfo {
namespace {

Result<Objects> only(Result<std::unique_ptr<Object>> object) {
  Objects objects(1);
  FWK_TRY(objects.front(), std::move(object));
  return objects;
}

Result<Objects> parse_as(Format format, Bytes file, std::string_view name) {
  switch (format) {
    case Format::kElf: return only(elf::parse(file, name));
    case Format::kPe: return only(pe::parse(file, name));
    case Format::kPdb: return only(pdb::parse(file, name));
    default: return macho::parse(file, name);
  }
}

}  // namespace

std::optional<Format> format_of(Bytes start) {
  const std::string_view text = as_text(start);
  if (text.starts_with("\177ELF")) return Format::kElf;
  if (text.starts_with("MZ")) return Format::kPe;
  if (text.starts_with(pdb::kMsfMagic)) return Format::kPdb;
  if (macho::has_magic(start)) return Format::kMachO;
  return std::nullopt;
}

Result<Objects> parse_objects(Bytes file, std::string_view path) {
  const std::optional<Format> format = format_of(file);
  if (file.empty()) return invalid("the file is empty");
  if (as_text(file).starts_with("BSJB")) return invalid("a .NET PDB describes no native code");
  if (!format) return invalid("not an ELF, PE, PDB or Mach-O file");
  FWK_TRY(Objects objects, parse_as(*format, file, base_name(path)));
  for (const auto& object : objects) {
    object->path = path;
    if (object->identity.holds.code) {
      object->identity.module.file_id = stack::file_id_of(object->bytes);
    }
  }
  return objects;
}

Result<Objects> open_objects(const std::string& path) {
  FWK_TRY(MappedFile file, MappedFile::open(path));
  const auto mapping = std::make_shared<const MappedFile>(std::move(file));
  Result<Objects> objects = parse_objects(mapping->bytes(), path);
  if (!objects) return objects.error().about(path);
  for (const auto& object : *objects) object->mapping = mapping;
  return objects;
}

}  // namespace fwk::debuginfo

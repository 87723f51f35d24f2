#include "debuginfo/search.h"

#include <libdeflate.h>

#include <filesystem>

#include "base/path.h"
#include "base/text.h"
#include "debuginfo/formats.h"

namespace fwk::debuginfo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSystemDebugFolder = "/usr/lib/debug";

/// Where the file really is. What it names by a relative path is beside that, not beside a link.
std::string real_folder(const Object& object) {
  std::error_code failure;
  const fs::path real = fs::canonical(object.path, failure);
  return failure ? parent_folder(object.path) : real.parent_path().string();
}

std::string joined(std::string_view folder, std::string_view name) {
  return (fs::path(folder) / name).string();
}

void append(std::vector<std::string>& paths, const std::vector<std::string>& more) {
  paths.insert(paths.end(), more.begin(), more.end());
}

bool is_linked_by_checksum(const Object& binary, const Object& debug_file) {
  const std::optional<elf::DebugLink> link = elf::debug_link(binary);
  return link &&
         link->crc32 == libdeflate_crc32(0, debug_file.bytes.data(), debug_file.bytes.size());
}

}  // namespace

Status check_match(const Object& first, const Object& second) {
  const stack::Module& a = first.identity.module;
  const stack::Module& b = second.identity.module;
  const bool is_elf = first.identity.format == Format::kElf;
  // A debug id has only the first 16 bytes of a build id.
  const bool ids_agree = a.debug_id == b.debug_id && (!is_elf || a.code_id == b.code_id);
  const bool both_have_ids = is_elf ? !a.code_id.empty() && !b.code_id.empty()
                                    : !a.debug_id.empty() && !b.debug_id.empty();
  if (&first == &second || (first.identity.os == second.identity.os &&
                            ((ids_agree && !a.debug_id.empty()) ||
                             (!both_have_ids && is_linked_by_checksum(first, second))))) {
    return {};
  }
  const auto id_of = [&](const stack::Module& module) {
    const std::string& id = is_elf ? module.code_id : module.debug_id;
    return id.empty() ? "no id" : id;
  };
  return invalid("{} ({}) does not belong to {} ({})", second.path, id_of(b), first.path, id_of(a));
}

std::vector<std::string> files_in_bundle(const std::string& path) {
  std::vector<std::string> files;
  std::error_code failure;
  for (fs::directory_iterator entry(path + "/Contents/Resources/DWARF", failure), end; entry != end;
       entry.increment(failure)) {
    if (!entry->path().filename().string().starts_with('.')) files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

Search::Search(std::vector<std::string> debug_folders, Workspace& workspace)
    : debug_folders_(std::move(debug_folders)), workspace_(workspace) {
  debug_folders_.emplace_back(kSystemDebugFolder);
}

std::unique_ptr<Object> Search::first_of(const Paths& paths,
                                         const std::function<Status(const Object&)>& check) const {
  std::vector<Error> refusals;
  for (const std::string& path : paths) {
    if (!stamp_of(path)) continue;
    Result<Objects> objects = open_objects(path);
    if (!objects) {
      refusals.push_back(objects.error());
      continue;
    }
    for (auto& object : *objects) {
      const Status checked = check(*object);
      if (checked) return std::move(object);
      if (checked.error().kind != ErrorKind::kNotFound) refusals.push_back(checked.error());
    }
  }
  for (const Error& refusal : refusals) workspace_.warn(printable("skipped " + refusal.message));
  return nullptr;
}

Search::Paths Search::near(const Object& object, std::string_view name) const {
  if (!is_plain_name(name)) return {};
  Paths paths = {joined(real_folder(object), name)};
  for (const std::string& folder : debug_folders_) paths.push_back(joined(folder, name));
  return paths;
}

Search::Paths Search::by_build_id(std::string_view id, std::string_view ending) const {
  Paths paths;
  for (const std::string& folder : debug_folders_) {
    if (id.size() <= 2) break;
    paths.push_back(
        fmt::format("{}/.build-id/{}/{}{}", folder, id.substr(0, 2), id.substr(2), ending));
  }
  return paths;
}

std::unique_ptr<Object> Search::debug_file(const Object& binary) const {
  const stack::Module& module = binary.identity.module;
  const Format format = binary.identity.format;
  Paths paths;
  std::string wanted;
  if (format == Format::kElf) paths = by_build_id(module.code_id, ".debug");
  if (const auto link = elf::debug_link(binary); link && is_plain_name(link->name)) {
    wanted = link->name;
    append(paths, near(binary, wanted));
    const std::string folder = real_folder(binary);
    paths.push_back(fmt::format("{}/.debug/{}", folder, wanted));
    for (const std::string& root : debug_folders_) paths.push_back(joined(root + folder, wanted));
  } else if (format == Format::kPe && module.debug_file != module.code_file) {
    wanted = module.debug_file;
    append(paths, near(binary, wanted));
  } else if (format == Format::kMachO) {
    Paths bundles = near(binary, module.code_file + ".dSYM");
    // That of Shop.app/Contents/MacOS/Shop is Shop.app.dSYM.
    for (fs::path outer = real_folder(binary); outer.has_relative_path();
         outer = outer.parent_path()) {
      if (outer.has_extension()) bundles.push_back(outer.string() + ".dSYM");
    }
    for (const std::string& bundle : bundles) append(paths, files_in_bundle(bundle));
  }
  auto found = first_of(paths, [&](const Object& other) -> Status {
    if (other.identity.module.file_id == module.file_id) {
      return Error{ErrorKind::kNotFound};  // the binary itself, which a link of the same name finds
    }
    return check_match(binary, other);
  });
  if (!found && !wanted.empty()) {
    workspace_.warn(fmt::format("{}: found no matching {}, so files and lines are missing",
                                binary.path, printable(wanted)));
  }
  return found;
}

std::unique_ptr<Object> Search::binary(const Object& debug_file) const {
  const stack::Module& module = debug_file.identity.module;
  const fs::path path = debug_file.path;
  Paths paths;
  if (debug_file.identity.format == Format::kPdb) {
    for (const char* ending : {".exe", ".dll", ".sys"}) {
      paths.push_back(fs::path(path).replace_extension(ending));
    }
  } else if (debug_file.identity.format == Format::kMachO) {
    const size_t bundle_end = debug_file.path.rfind(".dSYM/");
    if (bundle_end != std::string::npos) paths.push_back(debug_file.path.substr(0, bundle_end));
  } else {
    paths = by_build_id(module.code_id, "");
    paths.push_back(fs::path(path).replace_extension());
  }
  return first_of(paths, [&](const Object& other) -> Status {
    if (!other.identity.holds.code) return Error{ErrorKind::kNotFound};
    return check_match(other, debug_file);
  });
}

std::unique_ptr<Object> Search::supplement(const Object& user,
                                           const elf::SupplementLink& link) const {
  Paths paths = by_build_id(link.id, ".debug");
  // A distribution's debug files may be unpacked anywhere.
  if (std::string_view inside = link.path; take_prefix(inside, kSystemDebugFolder)) {
    for (const std::string& folder : debug_folders_) paths.push_back(folder + std::string(inside));
    paths.push_back(real_folder(user) + "/../.." + std::string(inside));
  }
  paths.push_back(joined(real_folder(user), link.path));
  append(paths, near(user, base_name(link.path)));
  return first_of(paths, [&](const Object& other) -> Status {
    if (elf::supplement_id(other) == link.id) return {};
    return invalid("{}, which does not belong to {}", other.path, user.path);
  });
}

std::unique_ptr<Object> Search::package(const Object& object) const {
  if (object.identity.format != Format::kElf) return nullptr;
  Paths paths = near(object, std::string(base_name(object.path)) + ".dwp");
  paths.insert(paths.begin(), object.path + ".dwp");
  return first_of(paths, [](const Object& /*any*/) { return Status(); });
}

Objects Search::split_files(const Object& binary, std::string_view folder,
                            std::string_view name) const {
  const std::string home = real_folder(binary);
  Paths paths = {joined(joined(home, folder), name), joined(home, name)};
  for (const std::string& root : debug_folders_) paths.push_back(joined(root, name));
  append(paths, near(binary, base_name(name)));
  Objects found;
  for (const std::string& path : paths) {
    if (Result<Objects> objects = open_objects(path)) found.push_back(std::move(objects->front()));
  }
  return found;
}

}  // namespace fwk::debuginfo

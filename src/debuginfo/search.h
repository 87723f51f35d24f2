#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "debuginfo/elf/elf.h"
#include "debuginfo/model/object.h"

namespace fwk::debuginfo {

/// Fails, with both names, unless the two come from one link.
Status check_match(const Object& first, const Object& second);

/// The DWARF files in a dSYM bundle, sorted; none if `path` is not one.
std::vector<std::string> files_in_bundle(const std::string& path);

/// Looks where each toolchain leaves a module's other files. Each search gives null if it finds
/// nothing, and warns of a file that is in the right place but is damaged or does not match.
class Search {
 public:
  Search(std::vector<std::string> debug_folders, Workspace& workspace);

  std::unique_ptr<Object> debug_file(const Object& binary) const;
  std::unique_ptr<Object> binary(const Object& debug_file) const;
  std::unique_ptr<Object> supplement(const Object& user, const elf::SupplementLink& link) const;
  /// A `.dwp` file.
  std::unique_ptr<Object> package(const Object& object) const;
  /// All the files that may be the `.dwo` of that name, compiled in that folder.
  Objects split_files(const Object& binary, std::string_view folder, std::string_view name) const;

 private:
  using Paths = std::vector<std::string>;

  std::unique_ptr<Object> first_of(const Paths& paths,
                                   const std::function<Status(const Object&)>& check) const;
  /// A name in the object's folder, and in each debug folder.
  Paths near(const Object& object, std::string_view name) const;
  Paths by_build_id(std::string_view id, std::string_view ending) const;

  Paths debug_folders_;
  Workspace& workspace_;
};

}  // namespace fwk::debuginfo

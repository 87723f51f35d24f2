#pragma once

#include <string>
#include <string_view>

namespace fwk::debuginfo {

/// Without the suffixes that compilers give to parts and copies of a function: `f.part.0.cold`.
std::string_view without_clone_suffix(std::string_view name);

/// With C++'s `(anonymous namespace)` for MSVC's spellings, one of which changes with each build.
std::string with_usual_anonymous_namespaces(std::string name);

/// True if the name has the form of a C++ or Rust symbol.
bool is_mangled(std::string_view name);

/// A C++ or Rust symbol as Mozilla's `dump_syms` prints it: with parameters, and with no return
/// type or hash. Any other name is given back as it is.
std::string demangle(std::string_view name);

}  // namespace fwk::debuginfo

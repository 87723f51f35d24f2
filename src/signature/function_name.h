#pragma once

#include <string>
#include <string_view>

namespace fwk::signature {

/// Appends the qualified name in a demangled C, C++, Objective-C or Rust function: no return type,
/// arguments, qualifiers or compiler's suffixes, and `<T>` for template arguments. Appends nothing
/// for a placeholder such as `<name omitted>`.
void append_function_name(std::string_view function, std::string& out);

}  // namespace fwk::signature

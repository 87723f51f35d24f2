#pragma once

#include <string>

#include "base/result.h"

namespace fwk {

/// A library loaded when first needed, and never unloaded. Linking libcurl or DuckDB instead would
/// add 7 to 12 ms to the start of every command.
class SharedLibrary {
 public:
  static Result<SharedLibrary> load(const std::string& name);

  /// Sets `function`, or fails if the library lacks it.
  template <typename Function>
  Status bind(Function*& function, const char* name) const {
    FWK_TRY(void* address, find(name));
    function = reinterpret_cast<Function*>(address);
    return {};
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  Result<void*> find(const char* name) const;

  void* handle_;
};

}  // namespace fwk

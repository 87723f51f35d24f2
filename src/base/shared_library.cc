#include "base/shared_library.h"

#include <dlfcn.h>

namespace fwk {

Result<SharedLibrary> SharedLibrary::load(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return error(ErrorKind::kUnavailable, "cannot load {}", dlerror());
  return SharedLibrary(handle);
}

Result<void*> SharedLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) return error(ErrorKind::kUnavailable, "cannot load {}", dlerror());
  return address;
}

}  // namespace fwk

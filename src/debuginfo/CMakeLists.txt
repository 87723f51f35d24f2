# Of LLVM only the demangler is used. It stands alone, and has no static initialisers.
find_path(LLVM_HEADERS llvm/Demangle/Demangle.h PATHS /usr/lib/llvm-19/include NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_DEMANGLE libLLVMDemangle.a PATHS /usr/lib/llvm-19/lib NO_DEFAULT_PATH REQUIRED)
foreach(library deflate lzma z zstd)
  faultwake_static_library(${library})
endforeach()

faultwake_layer(debuginfo
  USES base stack cfi
  LINKS "${LLVM_DEMANGLE}" static::deflate static::lzma static::z static::zstd)
target_include_directories(fwk_debuginfo SYSTEM PRIVATE "${LLVM_HEADERS}")
faultwake_fuzzer(debug_file debuginfo)
faultwake_fuzzer(demangle debuginfo)

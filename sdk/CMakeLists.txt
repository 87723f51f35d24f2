# The out-of-process crash handler.
file(GLOB handler_sources CONFIGURE_DEPENDS handler/*.cc)
add_library(fwk_handler STATIC ${handler_sources})
target_include_directories(fwk_handler PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(fwk_handler PUBLIC fwk_snapshot)

# What `faultwake run` preloads. It goes into programs that know nothing of it, so it needs only libc.
file(GLOB preload_sources CONFIGURE_DEPENDS src/crash/*.cc)
add_library(faultwake-crash MODULE ${preload_sources})
target_include_directories(faultwake-crash PRIVATE src "${PROJECT_SOURCE_DIR}/src")
# Optimised in every build: its wrappers keep off the program's stacks by tail calls.
target_compile_options(faultwake-crash PRIVATE
  -O2 -fvisibility=hidden -fno-sanitize=all -fno-exceptions -fno-threadsafe-statics -fno-stack-protector)
set_source_files_properties(src/crash/annotations.cc PROPERTIES COMPILE_OPTIONS -fexceptions)
# Binding a symbol late would take kilobytes of a signal stack.
target_link_options(faultwake-crash PRIVATE -fno-sanitize=all -nodefaultlibs -Wl,-z,now,-z,defs
  "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/crash/exports.map")
target_link_libraries(faultwake-crash PRIVATE c gcc)
set_target_properties(faultwake-crash PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/faultwake")
install(TARGETS faultwake-crash LIBRARY DESTINATION lib/faultwake)
add_dependencies(faultwake faultwake-crash)

faultwake_layer(cli
  USES base stack debuginfo report signature query store service http
  EXCLUDE main.cc stackwalk_main.cc)
target_link_libraries(fwk_cli PRIVATE fwk_handler)

add_executable(faultwake main.cc)
target_link_libraries(faultwake PRIVATE fwk_cli)
install(TARGETS faultwake)

# On its own so that it starts in about a millisecond: the loader has libc to find and little to
# relocate, and the linker drops every other command.
add_executable(faultwake-stackwalk stackwalk_main.cc)
target_link_libraries(faultwake-stackwalk PRIVATE fwk_cli)
if(NOT FAULTWAKE_SANITIZE)
  target_link_options(faultwake-stackwalk PRIVATE -no-pie -static-libstdc++ -static-libgcc)
endif()
install(TARGETS faultwake-stackwalk)

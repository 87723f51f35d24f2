faultwake_layer(cli
  USES base stack
  EXCLUDE main.cc)

add_executable(faultwake main.cc)
target_link_libraries(faultwake PRIVATE fwk_cli)
install(TARGETS faultwake)

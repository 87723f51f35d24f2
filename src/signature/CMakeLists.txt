# Each lists/NAME.txt becomes a string literal in lists/NAME.inc.
file(GLOB lists CONFIGURE_DEPENDS lists/*.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list STEM name)
  file(READ "${list}" text)
  file(CONFIGURE OUTPUT "lists/${name}.inc" CONTENT "R\"list(@text@)list\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${list}")
endforeach()

find_package(simdjson REQUIRED)
faultwake_static_library(re2)
faultwake_layer(signature USES base LINKS static::re2 simdjson::simdjson)
target_include_directories(fwk_signature PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
faultwake_fuzzer(signature signature)

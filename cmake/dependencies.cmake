# Libraries that several folders share. One that a single folder needs is found in that folder.

find_package(Threads REQUIRED)

# Defines static::NAME for libNAME.a. Each shared library adds to the start-up time of every command.
function(faultwake_static_library name)
  if(NOT TARGET static::${name})
    find_library(STATIC_${name} "lib${name}.a" REQUIRED)
    add_library(static::${name} STATIC IMPORTED GLOBAL)
    set_target_properties(static::${name} PROPERTIES IMPORTED_LOCATION "${STATIC_${name}}")
  endif()
endfunction()

if(FAULTWAKE_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()

faultwake_layer(report USES base stack wire snapshot symbols locate unwind)
faultwake_fuzzer(report report)

find_path(MINGW_HEADERS ntstatus.h PATHS /usr/share/mingw-w64/include NO_DEFAULT_PATH REQUIRED)
set(generator "${CMAKE_CURRENT_SOURCE_DIR}/windows_names.cmake")
set(names "${CMAKE_CURRENT_BINARY_DIR}/windows_names.inc")
# Made while configuring, because clang-tidy reads this folder without building it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${generator}")
if("${generator}" IS_NEWER_THAN "${names}" OR "${MINGW_HEADERS}/ntstatus.h" IS_NEWER_THAN "${names}")
  execute_process(
    COMMAND "${CMAKE_COMMAND}" "-DHEADERS=${MINGW_HEADERS}" "-DOUTPUT=${names}" -P "${generator}"
    COMMAND_ERROR_IS_FATAL ANY)
endif()
target_include_directories(fwk_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_source_files_properties(output.cc PROPERTIES COMPILE_OPTIONS -O3)  # to vectorise its scan

find_package(zydis 4 REQUIRED)
target_compile_definitions(fwk_report PRIVATE FAULTWAKE_ZYDIS="$<TARGET_SONAME_FILE_NAME:Zydis::Zydis>")

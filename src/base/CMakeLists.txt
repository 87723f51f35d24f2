faultwake_layer(base LINKS Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(fwk_base PUBLIC FAULTWAKE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(json_writer.cc PROPERTIES COMPILE_OPTIONS -O3)  # to vectorise its scan

find_package(ZLIB REQUIRED)
# conda-forge leaves out a static library that uchardet's own CMake package insists on.
find_path(UCHARDET_INCLUDE_DIR uchardet/uchardet.h REQUIRED)
find_library(UCHARDET_LIBRARY uchardet REQUIRED)

tightfit_layer(data USES base io text LIBRARIES ZLIB::ZLIB simdjson::simdjson ${UCHARDET_LIBRARY})
target_include_directories(tightfit_data SYSTEM PRIVATE ${UCHARDET_INCLUDE_DIR})
set_source_files_properties(token_cache.cpp PROPERTIES COMPILE_DEFINITIONS TIGHTFIT_VERSION="${PROJECT_VERSION}")

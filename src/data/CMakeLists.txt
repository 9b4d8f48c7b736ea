find_package(ZLIB REQUIRED)

tightfit_layer(data USES base io text LIBRARIES ZLIB::ZLIB simdjson::simdjson)
set_source_files_properties(token_cache.cpp PROPERTIES COMPILE_DEFINITIONS TIGHTFIT_VERSION="${PROJECT_VERSION}")

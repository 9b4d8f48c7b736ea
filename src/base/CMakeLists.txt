tightfit_layer(base LIBRARIES simdjson::simdjson)
target_link_libraries(tightfit_base PUBLIC fmt::fmt Threads::Threads)
# The exception types are public, so every layer sees the public headers.
target_include_directories(tightfit_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(tightfit_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

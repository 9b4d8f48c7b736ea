# One target a folder. A target sees the headers of the layers that it names and no others, because each layer's
# include path is a private directory that holds a single link to its folder.

add_library(tightfit_warnings INTERFACE)
target_compile_options(tightfit_warnings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)

# Most of a small file's time goes on the standard library's templates, which a unity build instantiates once.
# So the private names of one folder's files must differ.
function(compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_RELOCATABLE ON)
endfunction()

# tightfit_layer(<name> [USES <layers>...] [LIBRARIES <third-party targets>...]), called in the layer's folder.
function(tightfit_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  get_filename_component(link_parent ${include_root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${link_parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${folder} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  # A subfolder with a CMakeLists.txt is a layer of its own.
  file(GLOB inner_layers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(inner ${inner_layers})
    get_filename_component(inner ${inner} DIRECTORY)
    list(FILTER sources EXCLUDE REGEX "/src/${folder}/${inner}/")
  endforeach()
  add_library(tightfit_${name} STATIC ${sources})
  compile_as_one(tightfit_${name})
  target_include_directories(tightfit_${name} PUBLIC $<BUILD_INTERFACE:${include_root}>)
  set_property(GLOBAL APPEND PROPERTY TIGHTFIT_LAYERS tightfit_${name})
  list(TRANSFORM layer_USES PREPEND tightfit_)
  target_link_libraries(tightfit_${name} PUBLIC ${layer_USES} PRIVATE $<BUILD_INTERFACE:tightfit_warnings>
                        ${layer_LIBRARIES})
endfunction()

# tightfit_tests(<name> USES <layers>...): one GoogleTest program from the *_test.cpp files under the calling folder.
# SLOW <filter> leaves the tests of that GoogleTest filter to `./run test --full`.
# SHARDS <count> deals the tests out to that many processes, which CTest starts first and side by side.
# ENVIRONMENT <NAME=value>... sets variables for them.
function(tightfit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "SLOW;SHARDS" "USES;SOURCES;LIBRARIES;ENVIRONMENT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources} ${tests_SOURCES})
  compile_as_one(${name}_tests)
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/support)
  # Test bodies are many and run once, so optimising them costs more than it saves.
  target_compile_options(${name}_tests PRIVATE -O0)
  list(TRANSFORM tests_USES PREPEND tightfit_)
  target_link_libraries(${name}_tests PRIVATE ${tests_USES} ${tests_LIBRARIES} tightfit_warnings GTest::gtest_main)
  add_shards(${name} "-${tests_SLOW}")
  if(tests_SLOW)
    add_shards(${name}_slow "${tests_SLOW}" slow)
  endif()
endfunction()

# add_shards(<test> <filter> [<label>]) is a part of tightfit_tests, and reads that function's arguments.
# Each test is labelled with its folder, by which `./run test LAYER` selects it.
function(add_shards test filter)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(labels ${folder}/ ${ARGN})
  if(NOT tests_SHARDS)
    add_test(NAME ${test} COMMAND ${name}_tests "--gtest_filter=${filter}")
    set_tests_properties(${test} PROPERTIES LABELS "${labels}" ENVIRONMENT "${tests_ENVIRONMENT}")
    return()
  endif()
  foreach(shard RANGE 1 ${tests_SHARDS})
    math(EXPR index "${shard} - 1")
    set(variables ${tests_ENVIRONMENT} GTEST_TOTAL_SHARDS=${tests_SHARDS} GTEST_SHARD_INDEX=${index})
    add_test(NAME ${test}_${shard} COMMAND ${name}_tests "--gtest_filter=${filter}")
    set_tests_properties(${test}_${shard} PROPERTIES LABELS "${labels}" ENVIRONMENT "${variables}" COST 100)
  endforeach()
endfunction()

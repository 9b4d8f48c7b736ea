cmake_minimum_required(VERSION 3.25)
project(tightfit VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(TIGHTFIT_TESTS "Build the tests and the benchmarks' helpers" OFF)
option(TIGHTFIT_FUZZ "Link tightfit-fuzz with libFuzzer" OFF)

include(cmake/Layers.cmake)
include(cmake/Pjrt.cmake)

find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)

if(TIGHTFIT_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
endif()

# A layer uses only those that stand before it.
foreach(folder base ranks io text graph models optim runtime plan
               backends/reference backends/cpu backends/xla/pjrt backends/xla/discovery backends/xla/stablehlo backends/xla
               data/cells data/files data/tables data/rows data/labels data/splits data/tokens
               metrics charts run_folder outputs model_files learner tasks options
               console tuning devices predict train/settings train/tables blend train/teacher train/baseline train/job train/advice train/resume train/timing train/loop
               report api)
  add_subdirectory(src/${folder})
endforeach()
add_subdirectory(cli)
include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(TIGHTFIT_TESTS)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()

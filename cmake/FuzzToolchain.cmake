# Clang, for libFuzzer, over the same libraries, sysroot and libstdc++ as the usual build.
include(${CMAKE_CURRENT_LIST_DIR}/Toolchain.cmake)
get_filename_component(tightfit_fuzz_env ${CMAKE_CURRENT_LIST_DIR}/../.tools/fuzz ABSOLUTE)

set(CMAKE_CXX_COMPILER ${tightfit_fuzz_env}/bin/clang++)
set(CMAKE_CXX_FLAGS_INIT
    "--no-default-config --gcc-toolchain=${tightfit_env} --sysroot=${tightfit_env}/x86_64-conda-linux-gnu/sysroot")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${tightfit_env}/lib")

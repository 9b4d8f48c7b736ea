# Builds with the compiler and libraries of environment.yml, without activating that environment.
if(DEFINED ENV{TIGHTFIT_BUILD_ENV})
  set(tightfit_env $ENV{TIGHTFIT_BUILD_ENV})
else()
  get_filename_component(tightfit_env ${CMAKE_CURRENT_LIST_DIR}/../.tools/build ABSOLUTE)
endif()

set(CMAKE_CXX_COMPILER ${tightfit_env}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CXX_COMPILER_LAUNCHER ${tightfit_env}/bin/ccache)
set(CMAKE_MAKE_PROGRAM ${tightfit_env}/bin/ninja CACHE FILEPATH "")
set(CMAKE_PREFIX_PATH ${tightfit_env})
set(CMAKE_BUILD_RPATH ${tightfit_env}/lib)

# The header of the PJRT C API, and the CPU plugin that the tests run on. Both come in the wheel xla-cpu-pjrt.

set(TIGHTFIT_XLA_CPU ${PROJECT_SOURCE_DIR}/.tools/plugins/xla-cpu CACHE PATH "Where xla-cpu-pjrt is installed")
set(tightfit_xla_cpu ${TIGHTFIT_XLA_CPU}/xla_plugins/xla_cpu_pjrt)
if(NOT EXISTS ${tightfit_xla_cpu}/include/pjrt_c_api.h)
  message(FATAL_ERROR "${TIGHTFIT_XLA_CPU} does not hold xla-cpu-pjrt. `./run build` installs it.")
endif()

add_library(pjrt_c_api INTERFACE)
target_include_directories(pjrt_c_api SYSTEM INTERFACE ${tightfit_xla_cpu}/include)

if(TIGHTFIT_TESTS)
  # Tests look beside their own program, so no path is compiled in and checkouts share compiled files.
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK ${tightfit_xla_cpu}/xla_cpu_pjrt.so ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/xla_cpu_pjrt.so SYMBOLIC)
endif()

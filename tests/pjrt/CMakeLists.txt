add_library(fake_pjrt MODULE fake_plugin.cpp)
target_compile_options(fake_pjrt PRIVATE -O0)
target_link_libraries(fake_pjrt PRIVATE pjrt_c_api tightfit_warnings Threads::Threads)
set_target_properties(fake_pjrt PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

tightfit_tests(pjrt USES pjrt)
target_link_options(pjrt_tests PRIVATE LINKER:--export-dynamic-symbol=_exit)
add_dependencies(pjrt_tests fake_pjrt)

add_executable(tightfit-probe probe.cpp)
target_include_directories(tightfit-probe PRIVATE ${PROJECT_SOURCE_DIR}/tests/support)
target_link_libraries(tightfit-probe PRIVATE tightfit_tasks tightfit_cpu tightfit_reference tightfit_xla tightfit_warnings)

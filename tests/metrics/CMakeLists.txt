tightfit_tests(metrics USES train)

add_executable(tightfit-metrics-probe probe.cpp)
target_link_libraries(tightfit-metrics-probe PRIVATE tightfit_train tightfit_warnings)

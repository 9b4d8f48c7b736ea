tightfit_tests(metrics USES metrics)

add_executable(tightfit-metrics-probe probe.cpp)
target_link_libraries(tightfit-metrics-probe PRIVATE tightfit_metrics tightfit_warnings)

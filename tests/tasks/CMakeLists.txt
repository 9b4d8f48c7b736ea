tightfit_tests(tasks USES tasks cpu reference)

add_executable(tightfit-metrics-probe metrics_probe.cpp)
target_link_libraries(tightfit-metrics-probe PRIVATE tightfit_tasks tightfit_warnings)

add_executable(tightfit-tuning-probe tuning_probe.cpp)
target_link_libraries(tightfit-tuning-probe PRIVATE tightfit_tuning tightfit_warnings)

tightfit_tests(text USES text)

add_executable(tightfit-text-probe text_probe.cpp)
target_link_libraries(tightfit-text-probe PRIVATE tightfit_text tightfit_warnings)

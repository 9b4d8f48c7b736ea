tightfit_tests(learnt_tokenizer USES train)

add_executable(tightfit-tokenizer-probe probe.cpp)
target_link_libraries(tightfit-tokenizer-probe PRIVATE tightfit_train tightfit_warnings)

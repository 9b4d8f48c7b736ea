tightfit_tests(train USES train_loop)

add_executable(tightfit-tokenizer-probe tables/tokenizer_probe.cpp)
target_link_libraries(tightfit-tokenizer-probe PRIVATE tightfit_train_tables tightfit_warnings)

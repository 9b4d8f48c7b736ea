# Under the `fuzz` preset libFuzzer drives the parsers. Otherwise the program replays inputs.
add_executable(tightfit-fuzz entry.cpp parsers.cpp)
target_link_libraries(tightfit-fuzz PRIVATE tightfit_train_loop tightfit_warnings)
if(TIGHTFIT_FUZZ)
  target_link_options(tightfit-fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(tightfit-fuzz PRIVATE replay.cpp)
endif()

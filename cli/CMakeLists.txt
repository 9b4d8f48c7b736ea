find_package(CLI11 REQUIRED)

add_executable(tightfit-engine main.cpp answer.cpp commands.cpp flags.cpp help.cpp metric_text.cpp python_commands.cpp)
target_link_libraries(tightfit-engine PRIVATE tightfit_api tightfit_warnings CLI11::CLI11 fmt::fmt)
# Plugins must see the program's own _exit; main.cpp says why.
target_link_options(tightfit-engine PRIVATE LINKER:--export-dynamic-symbol=_exit)
compile_as_one(tightfit-engine)
# This code runs once, and CLI11 is a large header.
target_compile_options(tightfit-engine PRIVATE -O0)

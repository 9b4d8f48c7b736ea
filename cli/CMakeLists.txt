find_package(CLI11 REQUIRED)

add_executable(tightfit-engine main.cpp answer.cpp commands.cpp flags.cpp given_texts.cpp help.cpp next_command.cpp
               python_commands.cpp)
target_link_libraries(tightfit-engine PRIVATE tightfit_api tightfit_warnings CLI11::CLI11 fmt::fmt)
# Plugins must see the program's own _exit; main.cpp says why.
target_link_options(tightfit-engine PRIVATE LINKER:--export-dynamic-symbol=_exit)
# CLI11 is a large header that runs once. The other sources stay optimised and come before it, because the linker keeps
# the first copy of each template, such as std::string's, for the whole engine.
set_source_files_properties(flags.cpp PROPERTIES COMPILE_OPTIONS -O0)

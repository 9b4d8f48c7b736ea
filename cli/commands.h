#pragma once

#include <span>
#include <string>

namespace tightfit::cli {

// Runs the command line `words`, which lacks the program's name, and returns what belongs on standard output.
std::string run_command_line(std::span<const std::string> words);

}  // namespace tightfit::cli

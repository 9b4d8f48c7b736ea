#pragma once

#include <span>
#include <string>

namespace tightfit::cli {

// A command may have a result to print and still fail.
struct Answer {
  std::string output;
  std::string error;
  int status = 0;
};

// Runs the command line `words`, which lacks the program's name.
Answer run_command_line(std::span<const std::string> words);

}  // namespace tightfit::cli

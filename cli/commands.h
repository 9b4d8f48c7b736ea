#pragma once

#include <span>
#include <string>

#include "answer.h"

namespace tightfit::cli {

// Runs the command line `words`, which lacks the program's name.
Answer run_command_line(std::span<const std::string> words);

}  // namespace tightfit::cli

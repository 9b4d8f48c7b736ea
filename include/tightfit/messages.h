// For front ends, so that their messages read like the library's.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tightfit {

// "error: " and the message, with later lines indented and control characters escaped.
std::string error_text(std::string_view message);

// Shows how a command has ended, and gives the status to exit with. The output goes to standard output and any error
// to standard error, or both to the Python package if the process is its child.
int show_answer(int status, std::string_view output, std::string_view error);

// "Did you mean ...?" for the known word that is closest to `word`, or `otherwise` if none is close.
std::string suggestion(std::string_view word, std::span<const std::string> known, std::string_view otherwise);

}  // namespace tightfit

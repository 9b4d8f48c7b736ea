// For front ends, so that their messages read like the library's.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tightfit {

// "error: " and the message, with later lines indented and control characters escaped. If standard error is a
// terminal, the lines are wrapped to its width.
std::string error_text(std::string_view message);

// Shows how a command has ended, and gives the status to exit with. The output goes to standard output and any error
// to standard error, or both to the Python package if the process is its child.
int show_answer(int status, std::string_view output, std::string_view error);

// "Did you mean ...?" for the known word that is closest to `word`, or `otherwise` if none is close.
std::string suggestion(std::string_view word, std::span<const std::string> known, std::string_view otherwise);

// Returns the width of the terminal that standard output is, or nothing if it is none.
std::optional<size_t> output_width();
// Breaks one line between words, and starts each later line with `indent` spaces. A quoted value or a path is never
// broken, even if it is longer than `width`. Without a width, the line stays whole.
std::string wrapped(std::string_view line, size_t indent, std::optional<size_t> width);

// Quotes a word so that a shell reads it back whole. The result holds no control character.
std::string shell_word(const std::string& word);
// Does that for a path, which a command then cannot take for a flag.
std::string shell_path(const std::string& path);

}  // namespace tightfit

#pragma once

#include <cstddef>
#include <string_view>

namespace tightfit {

// Whether the character before `byte`, or the one that starts there, is white space, punctuation as BERT has it, or
// of a script that is written without spaces. The text is valid UTF-8. Its two ends have only one character to judge
// by, and there is no boundary inside a character.
bool is_word_boundary(std::string_view text, size_t byte);

}  // namespace tightfit

// Normalises names of columns and classes, so that they can be compared.
#pragma once

#include <string>
#include <string_view>

namespace tightfit {

// Removes the white space around the text, no-break spaces included. The text must be valid UTF-8.
std::string_view stripped(std::string_view text);
// Names that differ only in letter case and in the spaces around them give the same result.
std::string folded_name(std::string_view name);

}  // namespace tightfit

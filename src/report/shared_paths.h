// Keeps the layout of this machine's folders, and its users' names, out of a page that may be shared.
#pragma once

#include <string>
#include <string_view>

namespace tightfit {

// Each absolute path in the text becomes relative to the working folder if it lies there, and otherwise its last name.
// A path is known by a start that exists, so it may hold spaces, and a slash in other text is left alone.
std::string without_absolute_paths(std::string_view text);

}  // namespace tightfit

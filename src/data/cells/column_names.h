#pragma once

#include <string>
#include <string_view>

namespace tightfit {

// Without the white space around it, a no-break space too. The text is valid UTF-8.
std::string_view stripped(std::string_view text);
// Equal for names that differ only in letter case and in the spaces around them.
std::string folded_name(std::string_view name);

}  // namespace tightfit

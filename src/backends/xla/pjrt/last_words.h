#pragma once

#include <string_view>

namespace tightfit::pjrt {

// The few lines of a dying plugin's log that say why: its fatal message, or else the end. Allocates nothing.
std::string_view last_words(std::string_view log);

}  // namespace tightfit::pjrt

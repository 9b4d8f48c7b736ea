#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace tightfit {

// What `errno` says, in words.
inline std::string last_error() { return std::generic_category().message(errno); }

}  // namespace tightfit

#pragma once

#include <fmt/base.h>
#include <fmt/format.h>

#include <string>
#include <utility>

#include "tightfit/errors.h"

namespace tightfit {

// Rejects the user's input. Write "place: what is wrong.\nWhat to do."
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

// Reports a fault that is not in the user's input.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace tightfit

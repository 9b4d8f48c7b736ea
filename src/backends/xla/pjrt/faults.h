// Turns what a plugin reports into a message with a remedy.
#pragma once

#include <string>
#include <string_view>

#include "backends/xla/pjrt/devices.h"

namespace tightfit::pjrt {

// An error that a plugin returned.
struct Fault {
  bool out_of_memory = false;
  std::string text;
};

inline constexpr std::string_view kOutOfMemoryRemedy =
    "End other processes on the device. In training, a lower --device-memory makes the plan leave more room.";

// As --device spells it, which is also the name of the pip extra.
std::string_view name_of(Platform platform);

[[noreturn]] void refuse_library(Platform platform, const Path& library, std::string_view what_is_wrong);
[[noreturn]] void fail_to_start(Platform platform, const Fault& fault);
[[noreturn]] void fail_to_compile(Platform platform, const Fault& fault);
[[noreturn]] void fail_on_device(Platform platform, const Fault& fault);

}  // namespace tightfit::pjrt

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

// As --device spells it.
std::string_view name_of(Platform platform);

// A compiler's message can go on with the whole program. Each line that is kept starts with a line break and an indent.
std::string first_lines(std::string_view text);

// Whether a compiler's fault is that a program needs more than the device's main memory. Any other resource, such as a
// TPU's vmem or a GPU's shared memory, is the compiler's to manage, and no plan can be blamed for it.
bool blames_device_memory(const Fault& fault);

// A remedy that installs a plugin and changes no package that the user's other programs need.
std::string install_apart(std::string_view requirement);

[[noreturn]] void refuse_library(Platform platform, const Path& library, std::string_view what_is_wrong);
[[noreturn]] void fail_to_start(Platform platform, const Fault& fault);
[[noreturn]] void fail_to_compile(Platform platform, const Fault& fault);
[[noreturn]] void fail_on_device(Platform platform, const Fault& fault);

}  // namespace tightfit::pjrt

#pragma once

#include <future>
#include <thread>

#include "backends/xla/pjrt/crash_guard.h"

namespace tightfit::pjrt {

// Lives through one step of a plugin's start. It ends the process if that takes more than TIGHTFIT_PLUGIN_TIMEOUT
// seconds, and afterwards takes back the signals for which the plugin has installed handlers.
class StartupWatch {
 public:
  explicit StartupWatch(const CrashGuard& guard);
  StartupWatch(const StartupWatch&) = delete;
  StartupWatch& operator=(const StartupWatch&) = delete;
  ~StartupWatch();

 private:
  const CrashGuard& guard_;
  SavedSignals our_handlers_;
  std::promise<void> started_;
  std::jthread timer_;
};

}  // namespace tightfit::pjrt

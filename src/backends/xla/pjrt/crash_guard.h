// A plugin that meets a fault often ends the process, and nothing can be thrown through it.
#pragma once

#include <csignal>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/xla/pjrt/devices.h"
#include "backends/xla/pjrt/plugin_log.h"

namespace tightfit::pjrt {

// Puts back what these signals did when it was made.
class SavedSignals {
 public:
  explicit SavedSignals(std::span<const int> signals);
  SavedSignals(const SavedSignals&) = delete;
  SavedSignals& operator=(const SavedSignals&) = delete;
  ~SavedSignals();

 private:
  std::vector<std::pair<int, struct sigaction>> actions_;
};

// While there is one in a dedicated process (tightfit/process.h), plugins are kept quiet, and a crash ends the process
// with status 1 and one message. In any other process it leaves the signals and descriptor 2 alone.
class CrashGuard {
 public:
  // The process's only one, which lasts as long as somebody holds it.
  static std::shared_ptr<const CrashGuard> hold(Platform platform);

  explicit CrashGuard(Platform platform);
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

  const PluginLog& log() const { return log_; }
  // Reports "the plugin <what_it_did>" with its last words, and ends the process. Safe in a signal handler.
  [[noreturn]] void end_process(std::string_view what_it_did, std::string_view remedy) const;

 private:
  Platform platform_;
  PluginLog log_;
  std::optional<SavedSignals> earlier_handlers_;
};

}  // namespace tightfit::pjrt

// Plugins write to descriptor 2, from any thread. A dedicated process keeps that from the user, unless
// TIGHTFIT_PLUGIN_LOG=1.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/standard_error.h"

namespace tightfit::pjrt {

class PluginLog {
 public:
  // Must come before a plugin is loaded, since they read their settings then.
  PluginLog();
  PluginLog(const PluginLog&) = delete;
  PluginLog& operator=(const PluginLog&) = delete;
  ~PluginLog();

  void clear() const;
  // As much of the end as fits in `buffer`; nothing if the log is on show. Safe in a signal handler.
  std::string_view tail(std::span<char> buffer) const;

 private:
  int descriptor_ = -1;
  std::optional<DivertedStandardError> diversion_;
};

}  // namespace tightfit::pjrt

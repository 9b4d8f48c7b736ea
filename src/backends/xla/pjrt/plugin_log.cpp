#include "backends/xla/pjrt/plugin_log.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "base/system.h"
#include "base/variables.h"

namespace tightfit::pjrt {

PluginLog::PluginLog() {
  // Without the first libtpu leaves files in /tmp/tpu_logs, and without the second in /tmp.
  set_variable_if_unset("TPU_LOG_DIR", "disabled");
  if (variable("TPU_LOG_DIR") == "disabled") set_variable_if_unset("GOOGLE_LOGTOSTDERR", "1");
  if (variable("TIGHTFIT_PLUGIN_LOG") == "1") {
    for (const char* level : {"TF_CPP_MIN_LOG_LEVEL", "TPU_MIN_LOG_LEVEL", "TPU_STDERR_LOG_LEVEL"}) {
      set_variable_if_unset(level, "0");
    }
    return;
  }
  // Without the crash handlers, nothing would show a diverted log after a crash.
  if (!process_is_dedicated()) return;
  descriptor_ = memfd_create("plugin log", MFD_CLOEXEC);
  if (descriptor_ < 0) return;
  // Threads must not write over each other.
  fcntl(descriptor_, F_SETFL, O_APPEND);
  diversion_.emplace(descriptor_);
}

PluginLog::~PluginLog() {
  diversion_.reset();
  if (descriptor_ >= 0) close(descriptor_);
}

void PluginLog::clear() const { std::ignore = ftruncate(descriptor_, 0); }

std::string_view PluginLog::tail(std::span<char> buffer) const {
  const off_t start = std::max<off_t>(0, lseek(descriptor_, 0, SEEK_END) - std::ssize(buffer));
  const ssize_t count = pread(descriptor_, buffer.data(), buffer.size(), start);
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

}  // namespace tightfit::pjrt

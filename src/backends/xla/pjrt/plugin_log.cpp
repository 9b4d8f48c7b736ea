#include "backends/xla/pjrt/plugin_log.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace tightfit::pjrt {
namespace {

void set_unless_set(const char* name, const char* value) { setenv(name, value, 0); }

bool is_set_to(const char* name, std::string_view expected) {
  const char* value = std::getenv(name);
  return value != nullptr && value == expected;
}

}  // namespace

PluginLog::PluginLog() {
  // Without the first libtpu leaves files in /tmp/tpu_logs, and without the second in /tmp.
  set_unless_set("TPU_LOG_DIR", "disabled");
  if (is_set_to("TPU_LOG_DIR", "disabled")) set_unless_set("GOOGLE_LOGTOSTDERR", "1");
  if (is_set_to("TIGHTFIT_PLUGIN_LOG", "1")) {
    for (const char* level : {"TF_CPP_MIN_LOG_LEVEL", "TPU_MIN_LOG_LEVEL", "TPU_STDERR_LOG_LEVEL"}) {
      set_unless_set(level, "0");
    }
    return;
  }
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

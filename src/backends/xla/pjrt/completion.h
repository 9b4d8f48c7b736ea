#pragma once

#include <optional>
#include <vector>

#include "backends/xla/pjrt/plugin.h"

namespace tightfit::pjrt {

// The events that mark the end of one launch, one for each device.
class Completion {
 public:
  Completion(const Plugin& plugin, size_t devices) : plugin_(plugin), events_(devices) {}
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;
  ~Completion();

  // For the plugin to fill.
  PJRT_Event** events() { return events_.data(); }
  // Until all devices have finished, or one has failed: the others may then wait for it in a collective for ever.
  std::optional<Fault> wait() const;

 private:
  const Plugin& plugin_;
  std::vector<PJRT_Event*> events_;
};

}  // namespace tightfit::pjrt

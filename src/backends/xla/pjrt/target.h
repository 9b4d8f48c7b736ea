// What programs are compiled for: attached devices, or the description of absent ones.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/xla/pjrt/crash_guard.h"
#include "backends/xla/pjrt/plugin.h"

namespace tightfit::pjrt {

struct Target {
  std::shared_ptr<const CrashGuard> guard;  // first, so that it outlasts the rest
  const Plugin& plugin;
  Description description;
  std::string compile_options;
  Owned<PJRT_Client> client;                 // when attached
  std::vector<PJRT_Device*> devices;         // of this host's replicas, when attached
  Owned<PJRT_TopologyDescription> topology;  // when not
  std::string topology_name;
};

Target attached_target(const PluginRequest& request, std::optional<int> count);
Target described_target(const PluginRequest& request, const Topology& topology);

}  // namespace tightfit::pjrt

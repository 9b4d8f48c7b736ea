#include "backends/xla/pjrt/target.h"

#include <algorithm>
#include <climits>

#include "backends/xla/pjrt/device_facts.h"
#include "backends/xla/pjrt/hosts.h"
#include "backends/xla/pjrt/options.h"
#include "backends/xla/pjrt/startup_watch.h"
#include "base/error.h"
#include "base/variables.h"
#include "base/wording.h"

namespace tightfit::pjrt {
namespace {

// Watched by itself, so that our crash handlers are back before a device is touched.
const Plugin& load_plugin(const CrashGuard& guard, const PluginRequest& request) {
  const StartupWatch watch(guard);
  return Plugin::load(request.platform, request.library);
}

Owned<PJRT_Client> create_client(const Plugin& plugin, const PluginRequest& request) {
  const std::vector<PJRT_NamedValue> values = named_values(request.options);
  PJRT_Client_Create_Args args{.create_options = values.data(), .num_options = values.size()};
  if (request.ranks != nullptr) serve_key_values(*request.ranks, args);
  if (const auto fault = plugin.attempt(&PJRT_Api::PJRT_Client_Create, args)) fail_to_start(plugin.platform(), *fault);
  return plugin.own(args.client);
}

Owned<PJRT_TopologyDescription> create_topology(const Plugin& plugin, const std::string& name, const Options& options) {
  const std::vector<PJRT_NamedValue> values = named_values(options);
  PJRT_TopologyDescription_Create_Args args{.topology_name = name.data(),
                                            .topology_name_size = name.size(),
                                            .create_options = values.data(),
                                            .num_options = values.size()};
  if (const auto fault = plugin.attempt(&PJRT_Api::PJRT_TopologyDescription_Create, args)) {
    fail_to_start(plugin.platform(), *fault);
  }
  return plugin.own(args.topology);
}

std::span<PJRT_Device* const> first_devices(const Plugin& plugin, PJRT_Client* client, std::optional<int> count) {
  const auto args = plugin.call(&PJRT_Api::PJRT_Client_AddressableDevices, {.client = client});
  const auto present = static_cast<int>(args.num_addressable_devices);
  if (present == 0) fail_to_start(plugin.platform(), {.text = "It found no devices."});
  const int wanted = count.value_or(present);
  if (wanted < 1 || wanted > present) {
    refuse("--device {0}:{1}: this machine has {2} of that kind.\nAsk for at most {3}, or for all with --device {0}.",
           name_of(plugin.platform()), wanted, counted(present, "device"), present);
  }
  return {args.addressable_devices, static_cast<size_t>(wanted)};
}

PJRT_DeviceDescription* description_of(const Plugin& plugin, PJRT_Device* device) {
  return plugin.call(&PJRT_Api::PJRT_Device_GetDescription, {.device = device}).device_description;
}

}  // namespace

Target attached_target(const PluginRequest& request, std::optional<int> count) {
  const auto guard = CrashGuard::hold(request.platform);
  const Plugin& plugin = load_plugin(*guard, request);
  const StartupWatch watch(*guard);
  Target target{.guard = guard, .plugin = plugin, .client = create_client(plugin, request)};
  const auto devices = first_devices(plugin, target.client.get(), count);
  const auto version = plugin.call(&PJRT_Api::PJRT_Client_PlatformVersion, {.client = target.client.get()});
  Description& description = target.description;
  description = {.platform = request.platform,
                 .kind = kind_of(plugin, description_of(plugin, devices.front())),
                 .count = static_cast<int>(devices.size()),
                 .capability = INT_MAX,
                 .plugin_version = version_line(plugin, {version.platform_version, version.platform_version_size}),
                 .hosts = request.ranks != nullptr ? request.ranks->size() : 1,
                 .ranks = request.ranks};

  // Every device runs the same programs, so the weakest one sets the limits.
  std::vector<int> ids;
  for (const int index : ring_order(description.kind, description.count)) {
    PJRT_Device* device = devices[index];
    target.devices.push_back(device);
    ids.push_back(id_of(plugin, description_of(plugin, device)));
    description.capability = std::min(description.capability, capability_of(plugin, description_of(plugin, device)));
    const std::optional<size_t> limit = memory_limit(plugin, device);
    if (limit && *limit < description.memory_bytes.value_or(SIZE_MAX)) description.memory_bytes = limit;
  }
  target.compile_options = compile_options(request.ranks != nullptr ? ids_of_all_hosts(*request.ranks, ids) : ids);
  return target;
}

Target described_target(const PluginRequest& request, const Topology& topology) {
  const std::string skip_query = variable_text("TPU_SKIP_MDS_QUERY");
  if (skip_query != "1" && ascii_lowercase(skip_query) != "true") {
    fail("{}: was not loaded, since away from Google Cloud it would wait for ever.\nSet TPU_SKIP_MDS_QUERY=1.",
         request.library.string());
  }
  const auto guard = CrashGuard::hold(request.platform);
  const Plugin& plugin = load_plugin(*guard, request);
  const StartupWatch watch(*guard);
  Target target{.guard = guard,
                .plugin = plugin,
                .topology = create_topology(plugin, topology.name, request.options),
                .topology_name = topology.name};
  const auto listed =
      plugin.call(&PJRT_Api::PJRT_TopologyDescription_GetDeviceDescriptions, {.topology = target.topology.get()});
  const std::span devices(listed.descriptions, listed.num_descriptions);
  if (devices.empty())
    fail_to_start(request.platform, {.text = fmt::format("It knows no devices in {}.", topology.name)});
  const auto version =
      plugin.call(&PJRT_Api::PJRT_TopologyDescription_PlatformVersion, {.topology = target.topology.get()});
  target.description = {
      .platform = request.platform,
      .kind = topology.gpu_name.empty() ? kind_of(plugin, devices.front()) : topology.gpu_name,
      .count = static_cast<int>(devices.size()) / topology.hosts,
      .attached = false,
      .memory_bytes = topology.memory_bytes,
      .capability = topology.capability,
      .plugin_version = version_line(plugin, {version.platform_version, version.platform_version_size}),
      .hosts = topology.hosts};

  std::vector<int> ids = ring_order(target.description.kind, target.description.replicas());
  for (int& id : ids) id = id_of(plugin, devices[id]);
  target.compile_options = compile_options(ids);
  return target;
}

}  // namespace tightfit::pjrt

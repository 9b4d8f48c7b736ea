#include <vector>

#include "api/job_console.h"
#include "backends/xla/pjrt/faults.h"
#include "base/error.h"
#include "base/system.h"
#include "devices/device_check.h"
#include "devices/devices.h"
#include "options/option_values.h"
#include "ranks/ranks.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

std::vector<DeviceName> names_to_report(const std::string& wanted) {
  if (!wanted.empty()) check_resources({.device = wanted});
  if (!wanted.empty() && wanted != "auto") return {parse_device_name(wanted)};
  return {parse_device_name("tpu"), parse_device_name("cuda"), parse_device_name("cpu"), parse_device_name("xla-cpu")};
}

// Reports what is known of a device without opening it.
DeviceReport surveyed(const DeviceName& name) {
  if (!name.platform) return {.name = "cpu", .hardware = processor_name()};
  const Finding finding = survey(*name.platform);
  DeviceReport report{
      .name = std::string(name_of(*name.platform)), .hardware = finding.hardware, .problem = finding.obstacle};
  if (finding.plugin) {
    report.plugin = finding.plugin->library;
    report.plugin_origin = finding.plugin->origin;
  }
  return report;
}

void open_and_check(const DeviceName& name, const DevicesOptions& options, DeviceReport& report, Observer& observer) {
  try {
    const OpenedDevice device(name, {.threads = thread_count(options.threads)}, {.reserves = false});
    report.usable = true;
    report.name = device.name;
    report.details = device.details;
    report.count = device.count;
    if (const std::optional<size_t> memory = device.default_memory()) report.memory = static_cast<int64_t>(*memory);
    report.precision = name_of(device.default_precision());
    report.plugin_version = device.plugin_version;
    if (options.check) check_device(device, report, observer);
  } catch (const Stopped&) {
    throw;
  } catch (const std::exception& error) {
    report.problem = error.what();
    report.failed = options.check;
  }
}

std::string automatic_choice() {
  for (const pjrt::Platform platform : kAcceleratorsByPreference) {
    if (survey(platform).obstacle.empty()) return std::string(name_of(platform));
  }
  return "cpu";
}

}  // namespace

DevicesResult devices(const DevicesOptions& options) {
  check(options);
  if (Ranks::joined() != nullptr) refuse("devices: looks at one machine.\nRun it without mpiexec or srun.");
  const std::vector<DeviceName> names = names_to_report(options.device);
  JobConsole console(options.quiet);
  DevicesResult result{.version = std::string(version()),
                       .system = system_description(),
                       .automatic = automatic_choice(),
                       .checked = options.check};
  for (const DeviceName& name : names) {
    DeviceReport& report = result.devices.emplace_back(surveyed(name));
    if (report.problem.empty()) {
      open_and_check(name, options, report, console);
    } else {
      // A check must not pass by leaving out hardware that is there, or the device that was asked for.
      report.failed = options.check && (!report.hardware.empty() || names.size() == 1);
    }
    result.passed = result.passed && !report.failed;
  }
  return result;
}

}  // namespace tightfit

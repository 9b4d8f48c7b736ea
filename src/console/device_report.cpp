// `tightfit devices`, for people and for programs.
#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/json.h"
#include "base/sizes.h"
#include "base/wording.h"
#include "tightfit/results.h"

namespace tightfit {
namespace {

// Later lines of the value stay in its column.
std::string entry(std::string_view name, std::string_view value) {
  std::string text;
  for (; !value.empty(); name = "") {
    const std::string_view line = value.substr(0, value.find('\n'));
    text += fmt::format("  {:10} {}\n", name, printable(line));
    value.remove_prefix(std::min(value.size(), line.size() + 1));
  }
  return text;
}

std::string trial_text(const DeviceTrial& trial) {
  const std::string what =
      fmt::format("{:6} {:5} {}", trial.passed ? "passed" : "FAILED", trial.precision, trial.layout);
  if (!trial.fault.empty()) return what + '\n' + trial.fault;
  return fmt::format("{:29} losses differ by {:.1e}, logits by {:.1e}; the limit is {:.0e}", what,
                     trial.loss_difference, trial.logit_difference, trial.tolerance);
}

std::string block_text(const BlockTiming& block) {
  return fmt::format("{:.2f} ms to train on {} x {} tokens at width {} in {}: {:.3g} TFLOP/s", 1000 * block.seconds,
                     block.rows, block.length, block.hidden, block.precision, block.flops_per_second / 1e12);
}

std::string device_text(const DeviceReport& device) {
  std::string text = fmt::format("\n{}: {}\n", device.name,
                                 device.failed   ? "FAILED"
                                 : device.usable ? "ready"
                                                 : "not available");
  text += entry("hardware", device.hardware) + entry("devices", device.details);
  if (device.memory) text += entry("memory", format_bytes(static_cast<size_t>(*device.memory)) + " a device");
  text += entry("precision", device.precision);
  if (!device.plugin.empty()) text += entry("plugin", fmt::format("{} ({})", device.plugin, device.plugin_origin));
  text += entry("version", device.plugin_version);
  for (const DeviceTrial& trial : device.trials) text += entry("trial", trial_text(trial));
  if (device.block) text += entry("one block", block_text(*device.block));
  return text + entry("problem", device.problem);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json trial_json(const DeviceTrial& trial) {
  const bool ran = trial.fault.empty();
  return Json::Object{{"precision", trial.precision},
                      {"layout", trial.layout},
                      {"passed", trial.passed},
                      {"loss_difference", ran ? trial.loss_difference : Json()},
                      {"logit_difference", ran ? trial.logit_difference : Json()},
                      {"tolerance", trial.tolerance},
                      {"fault", text_or_null(trial.fault)}};
}

Json block_json(const BlockTiming& block) {
  return Json::Object{{"precision", block.precision}, {"hidden", block.hidden},
                      {"rows", block.rows},           {"length", block.length},
                      {"seconds", block.seconds},     {"flops_per_second", block.flops_per_second}};
}

Json device_json(const DeviceReport& device, bool checked) {
  Json json = Json::Object{{"name", device.name},
                           {"usable", device.usable},
                           {"hardware", text_or_null(device.hardware)},
                           {"details", text_or_null(device.details)},
                           {"count", device.count},
                           {"memory", device.memory ? *device.memory : Json()},
                           {"precision", text_or_null(device.precision)},
                           {"plugin", text_or_null(device.plugin)},
                           {"plugin_origin", text_or_null(device.plugin_origin)},
                           {"plugin_version", text_or_null(device.plugin_version)},
                           {"problem", text_or_null(device.problem)}};
  if (!checked) return json;
  Json::Array trials;
  for (const DeviceTrial& trial : device.trials) trials.push_back(trial_json(trial));
  json.set("failed", device.failed);
  json.set("trials", trials);
  json.set("block", device.block ? block_json(*device.block) : Json());
  return json;
}

}  // namespace

std::string to_text(const DevicesResult& result) {
  std::string text = fmt::format("tightfit {} on {}\n", result.version, result.system);
  for (const DeviceReport& device : result.devices) text += device_text(device);
  const bool auto_fails = std::ranges::any_of(
      result.devices, [&](const DeviceReport& device) { return device.name == result.automatic && !device.usable; });
  text +=
      fmt::format("\n--device auto takes {}{}.\n", result.automatic, auto_fails ? ", and stops at its problem" : "");
  if (result.checked) text += result.passed ? "The check passed.\n" : "The check FAILED.\n";
  return text;
}

std::string to_json(const DevicesResult& result) {
  Json::Array devices;
  for (const DeviceReport& device : result.devices) devices.push_back(device_json(device, result.checked));
  Json json = Json::Object{
      {"version", result.version}, {"system", result.system}, {"auto", result.automatic}, {"devices", devices}};
  if (result.checked) json.set("passed", result.passed);
  return json.dump(2);
}

}  // namespace tightfit

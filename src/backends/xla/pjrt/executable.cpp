#include "backends/xla/pjrt/executable.h"

#include <algorithm>

#include "backends/xla/pjrt/array.h"
#include "base/error.h"

namespace tightfit::pjrt {
namespace {

class DeviceLaunch final : public Launch {
 public:
  DeviceLaunch(Platform platform, std::shared_ptr<const Completion> completion)
      : platform_(platform), completion_(std::move(completion)) {}

  void wait() override {
    if (const auto fault = completion_->wait()) fail_on_device(platform_, *fault);
  }

 private:
  Platform platform_;
  std::shared_ptr<const Completion> completion_;
};

size_t count_results(const Plugin& plugin, PJRT_LoadedExecutable* loaded) {
  const Owned<PJRT_Executable> compiled = compiled_part(plugin, loaded);
  return plugin.call(&PJRT_Api::PJRT_Executable_NumOutputs, {.executable = compiled.get()}).num_outputs;
}

}  // namespace

Owned<PJRT_Executable> compiled_part(const Plugin& plugin, PJRT_LoadedExecutable* loaded) {
  return plugin.own(
      plugin.call(&PJRT_Api::PJRT_LoadedExecutable_GetExecutable, {.loaded_executable = loaded}).executable);
}

std::string serialize(const Plugin& plugin, const PJRT_Executable* executable) {
  PJRT_Executable_Serialize_Args args{.executable = executable};
  if (plugin.attempt(&PJRT_Api::PJRT_Executable_Serialize, args)) return {};
  std::string bytes(args.serialized_bytes, args.serialized_bytes_size);
  args.serialized_executable_deleter(args.serialized_executable);
  return bytes;
}

LoadedExecutable::LoadedExecutable(const Plugin& plugin, Owned<PJRT_LoadedExecutable> loaded,
                                   std::span<PJRT_Device* const> devices)
    : plugin_(plugin),
      loaded_(std::move(loaded)),
      result_count_(count_results(plugin, loaded_.get())),
      argument_rows_(devices.size()),
      result_table_(devices.size() * result_count_) {
  const auto args = plugin.call(&PJRT_Api::PJRT_LoadedExecutable_AddressableDevices, {.executable = loaded_.get()});
  const std::span own_devices(args.addressable_devices, args.num_addressable_devices);
  if (!std::ranges::is_permutation(own_devices, devices)) {
    fail_on_device(plugin.platform(), {.text = "A program was loaded on other devices than it was compiled for."});
  }
  for (PJRT_Device* device : own_devices) {
    result_rows_.push_back(result_table_.data() + (replicas_.size() * result_count_));
    replicas_.push_back(std::ranges::find(devices, device) - devices.begin());
  }
}

// A job that is stopped leaves launches in flight, and they need their program and their client.
LoadedExecutable::~LoadedExecutable() {
  if (latest_ && !plugin_.abandoned()) latest_->wait();
}

std::unique_ptr<Launch> LoadedExecutable::launch(std::span<const Arrays* const> arguments,
                                                 std::vector<Arrays>& results) {
  const size_t devices = replicas_.size();
  argument_table_.resize(devices * arguments.size());
  for (size_t row = 0; row < devices; ++row) {
    argument_rows_[row] = argument_table_.data() + (row * arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Array* array = arguments[i]->size() == devices ? (*arguments[i])[replicas_[row]].get() : nullptr;
      if (array == nullptr) fail("launch: argument {} is not on each of the {} devices.", i, devices);
      argument_rows_[row][i] = static_cast<const DeviceArray*>(array)->buffer();
    }
  }

  auto completion = std::make_shared<Completion>(plugin_, devices);
  PJRT_ExecuteOptions options{.struct_size = sizeof(options)};
  plugin_.call(&PJRT_Api::PJRT_LoadedExecutable_Execute, {.executable = loaded_.get(),
                                                          .options = &options,
                                                          .argument_lists = argument_rows_.data(),
                                                          .num_devices = devices,
                                                          .num_args = arguments.size(),
                                                          .output_lists = result_rows_.data(),
                                                          .device_complete_events = completion->events()});
  latest_ = completion;

  results.resize(result_count_);
  for (size_t i = 0; i < result_count_; ++i) {
    results[i].resize(devices);
    for (size_t row = 0; row < devices; ++row) {
      results[i][replicas_[row]] = std::make_unique<DeviceArray>(plugin_.own(result_rows_[row][i]));
    }
  }
  return std::make_unique<DeviceLaunch>(plugin_.platform(), std::move(completion));
}

}  // namespace tightfit::pjrt

#include "backends/xla/pjrt/devices.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <unordered_map>

#include "backends/xla/pjrt/array.h"
#include "backends/xla/pjrt/cache_context.h"
#include "backends/xla/pjrt/compiler.h"
#include "backends/xla/pjrt/device_facts.h"
#include "backends/xla/pjrt/executable.h"
#include "base/error.h"
#include "base/stop.h"

namespace tightfit::pjrt {
namespace {

// Calls `task` with each index below `count`. After an exception no more tasks start, and it is thrown here.
void side_by_side(size_t count, int threads, const auto& task) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) task(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (int i = 1; i < threads && std::cmp_less(i, count); ++i) helpers.push_back(std::async(std::launch::async, work));
  work();
  for (auto& helper : helpers) helper.get();
}

class PluginDevices final : public Devices {
 public:
  PluginDevices(Target target, const PluginRequest& request)
      : target_(std::move(target)), compiler_(target_, {request.cache, cache_context(target_, request.library)}) {}

  const Description& description() const override { return target_.description; }
  int64_t compilations() const override { return compiler_.compilations(); }

  std::vector<Figures> measure(std::span<const std::string> programs, int threads) override {
    std::vector<const std::string*> unknown;
    for (const std::string& text : programs) {
      const bool repeated = std::ranges::any_of(unknown, [&](const std::string* other) { return *other == text; });
      if (!programs_[text].compiled && !repeated) unknown.push_back(&text);
    }
    // The longest first, so that the threads finish together.
    std::ranges::stable_sort(unknown, std::greater(), [](const std::string* text) { return text->size(); });
    side_by_side(unknown.size(), threads, [&](size_t i) {
      obey_stop_request("compiling");
      programs_.at(*unknown[i]).compiled = compiler_.measure(*unknown[i]);
    });

    std::vector<Figures> figures;
    figures.reserve(programs.size());
    for (const std::string& text : programs) figures.push_back(programs_.at(text).compiled->figures);
    return figures;
  }

  void forget_unloaded() override {
    for (auto& [text, program] : programs_) {
      if (program.compiled) program.compiled->loaded.reset();
    }
  }

  std::optional<size_t> peak_bytes() const override {
    std::optional<size_t> most;
    for (PJRT_Device* device : target_.devices) most = std::max(most, memory_peak(target_.plugin, device));
    return most;
  }

  Executable& load(const std::string& text) override {
    require_attached();
    Program& program = programs_[text];
    if (program.executable) return *program.executable;
    std::optional<Compiled>& compiled = program.compiled;
    if (!compiled || (compiled->figures.fits && !compiled->loaded)) compiled = compiler_.load(text);
    if (!compiled->figures.fits) {
      fail_on_device(description().platform, {.out_of_memory = true, .text = compiled->figures.refusal});
    }
    program.executable =
        std::make_unique<LoadedExecutable>(target_.plugin, std::move(compiled->loaded), target_.devices);
    return *program.executable;
  }

  std::unique_ptr<Array> upload(int device, Shape shape, std::span<const std::byte> bytes, Upload how) override {
    require_attached();
    return upload_array(target_.plugin, target_.client.get(), target_.devices.at(device), shape, bytes, how);
  }

 private:
  struct Program {
    std::optional<Compiled> compiled;
    std::unique_ptr<Executable> executable;  // takes over what `compiled` has loaded
  };

  void require_attached() const {
    if (!description().attached) fail("{}: is not attached, so programs can only be compiled.", description().kind);
  }

  Target target_;  // first, since its client must be destroyed last
  Compiler compiler_;
  std::unordered_map<std::string, Program> programs_;
};

}  // namespace

std::unique_ptr<Devices> attach(const PluginRequest& request, std::optional<int> count) {
  return std::make_unique<PluginDevices>(attached_target(request, count), request);
}

std::unique_ptr<Devices> describe(const PluginRequest& request, const Topology& topology) {
  return std::make_unique<PluginDevices>(described_target(request, topology), request);
}

}  // namespace tightfit::pjrt

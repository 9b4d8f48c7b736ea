#include "backends/xla/pjrt/devices.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <unordered_map>

#include "backends/xla/pjrt/array.h"
#include "backends/xla/pjrt/compiler.h"
#include "backends/xla/pjrt/executable.h"
#include "base/error.h"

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
  explicit PluginDevices(Target target) : target_(std::move(target)) {}

  const Description& description() const override { return target_.description; }
  int64_t compilations() const override { return compilations_; }

  std::vector<Figures> measure(std::span<const std::string> programs, int threads) override {
    std::vector<const std::string*> unknown;
    for (const std::string& text : programs) {
      const bool repeated = std::ranges::any_of(unknown, [&](const std::string* other) { return *other == text; });
      if (!programs_[text].figures && !repeated) unknown.push_back(&text);
    }
    // The longest first, so that the threads finish together.
    std::ranges::stable_sort(unknown, std::greater(), [](const std::string* text) { return text->size(); });
    side_by_side(unknown.size(), threads, [&](size_t i) { compile_into(programs_.at(*unknown[i]), *unknown[i]); });

    std::vector<Figures> figures;
    figures.reserve(programs.size());
    for (const std::string& text : programs) figures.push_back(*programs_.at(text).figures);
    return figures;
  }

  void forget_unloaded() override {
    std::erase_if(programs_, [](const auto& entry) { return !entry.second.executable; });
  }

  Executable& load(const std::string& text) override {
    require_attached();
    Program& program = programs_[text];
    if (program.executable) return *program.executable;
    if (!program.figures) compile_into(program, text);
    if (!program.figures->fits) {
      fail_on_device(description().platform, {.out_of_memory = true, .text = "The compiler found a program too big."});
    }
    program.executable = std::make_unique<LoadedExecutable>(target_.plugin, std::move(program.loaded), target_.devices);
    return *program.executable;
  }

  std::unique_ptr<Array> upload(int device, Shape shape, std::span<const std::byte> bytes, Upload how) override {
    require_attached();
    return upload_array(target_.plugin, target_.client.get(), target_.devices.at(device), shape, bytes, how);
  }

 private:
  struct Program {
    std::optional<Figures> figures;
    Owned<PJRT_LoadedExecutable> loaded;     // between measuring and loading
    std::unique_ptr<Executable> executable;  // after loading
  };

  void require_attached() const {
    if (!description().attached) fail("{}: is not attached, so programs can only be compiled.", description().kind);
  }

  void compile_into(Program& program, const std::string& text) {
    ++compilations_;
    Compiled compiled = compile(target_, text);
    program.figures = compiled.figures;
    program.loaded = std::move(compiled.loaded);
  }

  Target target_;  // first, since its client must be destroyed last
  std::unordered_map<std::string, Program> programs_;
  std::atomic<int64_t> compilations_ = 0;
};

}  // namespace

std::unique_ptr<Devices> attach(const PluginRequest& request, std::optional<int> count) {
  return std::make_unique<PluginDevices>(attached_target(request, count));
}

std::unique_ptr<Devices> describe(const PluginRequest& request, const std::string& topology, size_t memory_bytes) {
  return std::make_unique<PluginDevices>(described_target(request, topology, memory_bytes));
}

}  // namespace tightfit::pjrt

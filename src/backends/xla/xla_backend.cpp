#include "backends/xla/xla_backend.h"

#include <algorithm>
#include <utility>

#include "backends/xla/executor.h"
#include "backends/xla/memory.h"
#include "base/system.h"
#include "base/variables.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace xla {
namespace {

constexpr int64_t kAmpleAcceleratorTokens = 8192;
// More gain little, since two or three programs take most of the time, and each takes its own memory.
constexpr int kMostCompilingThreads = 4;

// Of the host's memory, in MiB. These are estimates, and only xla-cpu's are tested against a real peak.
struct HostCost {
  size_t plugin;
  size_t device;
  size_t compiling_thread;
};

HostCost host_cost(const pjrt::Description& devices) {
  if (devices.platform == pjrt::Platform::cpu) return {320, 32, 160};
  if (devices.platform == pjrt::Platform::cuda) return {1536, 512, 384};
  return {512, 512, 384};
}

// Whether the trial kit asks for one of the choices that were made without a device to go the other way.
bool is_chosen(std::string_view choice) { return variable_text("TIGHTFIT_CHOICE") == choice; }

class XlaBackend final : public Backend {
 public:
  XlaBackend(std::unique_ptr<pjrt::Devices> devices, const XlaOptions& options)
      : devices_(std::move(devices)),
        threads_(std::min(options.threads, kMostCompilingThreads)),
        compiler_(*devices_, {threads_, options.dump_folder,
                              is_chosen("f32-products") ? stablehlo::Products::fused : options.products}) {
    if (is_chosen("short-queue")) queue_.allow_at_most(4);
  }

  Traits traits() const override {
    const pjrt::Description& devices = devices_->description();
    Traits traits{.devices = devices.replicas(),
                  .processes = devices.hosts,
                  .process = ranks() != nullptr ? ranks()->rank() : 0,
                  .compiles = true,
                  .asynchronous = true};
    const HostCost cost = host_cost(devices);
    traits.own_host_bytes = (cost.plugin + devices.count * cost.device + threads_ * cost.compiling_thread) << 20U;
    traits.computes_on_host = platform() == pjrt::Platform::cpu;
    traits.has_pool = platform() == pjrt::Platform::cuda;
    if (!traits.computes_on_host) traits.ample_tokens = kAmpleAcceleratorTokens;
    if (is_chosen("large-micro-batches")) traits.ample_tokens *= 4;
    return traits;
  }

  Ranks* ranks() const override { return devices_->description().ranks; }

  // Batches come in the program's own shapes.
  int64_t bucket(int64_t count, DType /*compute*/) const override { return count; }

  size_t buffer_bytes(const Type& type, Extents capacity) override { return array_bytes(type, capacity, platform()); }

  std::unique_ptr<Buffer> allocate(const Type& type, Extents capacity, Spread spread) override {
    return std::make_unique<XlaBuffer>(*devices_, type, capacity, spread);
  }

  Footprint least_footprint(const Program& program) override {
    std::map<Variant, pjrt::Figures> unknown;
    for (const Variant variant : variants_of(program)) unknown[variant] = {};
    return footprint_of(program, unknown, platform());
  }

  std::optional<Footprint> footprint(const Program& program) override {
    const auto figures = compiler_.measure(program, variants_of(program));
    if (std::ranges::any_of(figures, [](const auto& entry) { return !entry.second.fits; })) return std::nullopt;
    return footprint_of(program, figures, platform());
  }

  std::string refusal_of(const Program& program) override {
    for (const auto& [variant, figures] : compiler_.measure(program, variants_of(program))) {
      if (!figures.fits) return figures.refusal;
    }
    return {};
  }

  CallCosts costs_of(const Program& program, Phase phase, Extents extents) override {
    if (platform() == pjrt::Platform::cpu) return {};
    const auto figures = compiler_.measure(program, variants_of(program));
    CallCosts costs;
    for (const Call& call : program.calls(phase)) {
      const pjrt::Figures& own = figures.at(variant_of(program, call.graph, extents));
      costs.cycles += own.estimated_cycles;
      costs.traffic_bytes += own.traffic_bytes;
      costs.kernels += own.kernels;
    }
    return costs;
  }

  std::optional<size_t> peak_device_bytes() const override { return devices_->peak_bytes(); }

  void forget_unloaded() override { devices_->forget_unloaded(); }

  void hold_memory_steady() override {
    if (!traits().computes_on_host) return;
    // Each call frees its inputs and takes new outputs, which leaves a heap ever more holes.
    keep_large_blocks_off_the_heap();
    // How far calls overlap is up to the scheduler, so the longer the run, the higher its worst moment would be.
    queue_.allow_at_most(1);
  }

  std::unique_ptr<Executor> load(const Program& program) override {
    return std::make_unique<XlaExecutor>(program, *devices_, compiler_, queue_);
  }

  void limit_unfinished_calls(size_t calls) override { queue_.limit(calls); }

  int64_t compilations() const override { return devices_->compilations(); }

 private:
  pjrt::Platform platform() const { return devices_->description().platform; }

  std::unique_ptr<pjrt::Devices> devices_;
  int threads_;
  Compiler compiler_;
  CallQueue queue_;
};

}  // namespace
}  // namespace xla

std::unique_ptr<Backend> make_xla_backend(std::unique_ptr<pjrt::Devices> devices, const XlaOptions& options) {
  return std::make_unique<xla::XlaBackend>(std::move(devices), options);
}

}  // namespace tightfit

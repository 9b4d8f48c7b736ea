#include "backends/cpu/cpu_backend.h"

#include <algorithm>

#include "backends/cpu/bf16/own_products.h"
#include "backends/cpu/executor.h"
#include "backends/cpu/kernels/instruction_sets.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/processor.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace cpu {
namespace {

// Stacks, and the panels and partial sums that oneDNN's sgemm takes from the heap. More threads take smaller panels.
size_t thread_bytes(int threads) { return static_cast<size_t>(10 * std::min(threads, 4) + 2 * threads) << 20U; }

// The code and descriptors of one matmul for a fixed shape. Only AVX2's are measured, so wider ones get a margin.
size_t matmul_bytes() { return size_t{this_processor().avx512 ? 768U : 256U} << 10U; }

// One setting then holds both libraries to AVX2, which is how its speed is measured on a newer processor.
void follow_onednn_limit() {
  [[maybe_unused]] static const bool done = [] {
    if (!this_processor().avx512) kernel::limit_instruction_set("AVX2");
    return true;
  }();
}

void make_resident(std::span<std::byte> zeros) {
  constexpr size_t kPageBytes = 4096;
  for (size_t offset = 0; offset < zeros.size(); offset += kPageBytes) zeros[offset] = std::byte{0};
}

class OwnBuffer final : public CpuBuffer {
 public:
  explicit OwnBuffer(size_t bytes) : block_(bytes) {}
  std::span<std::byte> memory() const override { return {block_.data(), block_.size()}; }

 private:
  Block block_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const CpuOptions& options) : machine_{.options = options} { follow_onednn_limit(); }

  Traits traits() const override {
    Traits traits{.own_host_bytes = thread_bytes(machine_.options.threads),
                  .packs_in_products = has_own_bf16_products()};
    if (ranks() == nullptr) return traits;
    traits.devices = traits.processes = ranks()->size();
    traits.process = ranks()->rank();
    return traits;
  }

  Ranks* ranks() const override { return machine_.options.ranks; }

  int64_t bucket(int64_t count, DType compute) const override { return bucket_of(count, compute); }

  size_t buffer_bytes(const Type& type, Extents capacity) override {
    const ThreadCount threads(machine_.options.threads);
    return machine_.bytes_of(type, capacity);
  }

  std::unique_ptr<Buffer> allocate(const Type& type, Extents capacity, Spread /*spread*/) override {
    auto buffer = std::make_unique<OwnBuffer>(buffer_bytes(type, capacity));
    // Gradients and moments are read before they are written, which would fault each page in twice. Of a batch's
    // tensor, only as much is otherwise resident as the fullest batch so far has touched.
    if (is_steady_ || type.extent == Extent::fixed) make_resident(buffer->memory());
    return buffer;
  }

  Footprint least_footprint(const Program& program) override { return measure(program, CpuExecutor::Buckets::largest); }

  std::optional<Footprint> footprint(const Program& program) override {
    return measure(program, CpuExecutor::Buckets::all);
  }

  void forget_unloaded() override {
    if (loaded_graphs_ == 0) machine_.gemm.clear();
  }

  void hold_memory_steady() override { is_steady_ = true; }

  std::unique_ptr<Executor> load(const Program& program) override {
    auto executor = std::make_unique<CpuExecutor>(machine_, program, CpuExecutor::Buckets::all);
    if (!machine_.arena || machine_.arena->size() < executor->arena_bytes()) {
      machine_.arena.reset();
      machine_.arena = std::make_unique<Block>(executor->arena_bytes());
    }
    if (is_steady_) std::fill_n(machine_.arena->data(), machine_.arena->size(), std::byte{0});
    if (machine_.options.poison_dead_memory)
      std::fill_n(machine_.arena->data(), machine_.arena->size(), std::byte{0xff});
    loaded_graphs_ += std::ssize(program.graphs);
    return executor;
  }

  int64_t compilations() const override { return loaded_graphs_; }

 private:
  Footprint measure(const Program& program, CpuExecutor::Buckets buckets) {
    const CpuExecutor executor(machine_, program, buckets);
    return {executor.arena_bytes(), (executor.fixed_shape_matmuls() + executor.ragged_matmuls() / 2) * matmul_bytes()};
  }

  Machine machine_;
  int64_t loaded_graphs_ = 0;
  bool is_steady_ = false;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> make_cpu_backend(const CpuOptions& options) {
  return std::make_unique<cpu::CpuBackend>(options);
}

bool cpu_has_bf16() { return cpu::this_processor().bf16; }

bool cpu_gains_by_int16() { return cpu::int16_is_faster(cpu::this_processor()); }

std::string cpu_instruction_set() {
  cpu::follow_onednn_limit();
  return cpu::kernel::instruction_sets().front();
}

}  // namespace tightfit

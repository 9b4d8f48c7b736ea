#pragma once

#include <array>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "backends/cpu/arena.h"
#include "backends/cpu/cpu_backend.h"
#include "backends/cpu/layout.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/transfers.h"

namespace tightfit::cpu {

// What a back end's executors share.
struct Machine {
  CpuOptions options;
  PackedGemm gemm;
  std::unique_ptr<Block> arena;  // as large as the largest program needs; it holds nothing between phases

  size_t bytes_of(const Type& type, Extents capacity);
};

int64_t bucket_of(int64_t count, DType compute);

class CpuBuffer : public Buffer {
 public:
  void write(std::span<const std::byte> bytes, size_t offset) final;
  void read(std::span<std::byte> bytes, size_t offset) const final;
};

class CpuExecutor final : public Executor {
 public:
  enum class Buckets : uint8_t { largest, all };

  // Plans the arena, and makes every matmul that those buckets can need. Running needs all of them.
  CpuExecutor(Machine& machine, const Program& program, Buckets buckets);

  size_t arena_bytes() const { return layout_.slot_bytes + layout_.graph_bytes + outbox_bytes_ + scratch_bytes_; }
  // The matmuls made for fixed shapes, for all the buckets.
  size_t fixed_shape_matmuls() const { return matmuls_.size(); }
  // Those of them that need further kernels, for widths that end inside a block.
  size_t ragged_matmuls() const;

  Buffer& temporary(size_t slot) override { return temporaries_.at(slot); }
  void run(size_t index, std::span<Buffer* const> inputs, std::span<Buffer* const> outputs, Extents extents) override;
  void finish_transfers() override;
  void discard(size_t slot) override;
  void watch(Profile* profile) override { profile_ = profile; }

 private:
  class ArenaBuffer final : public CpuBuffer {
   public:
    ArenaBuffer(const Machine& machine, Range range) : machine_(&machine), range_(range) {}
    std::span<std::byte> memory() const override { return {machine_->arena->data() + range_.offset, range_.bytes}; }

   private:
    const Machine* machine_;
    Range range_;
  };

  template <class Address>
  Operands operands(const Graph& graph, const Node& node, Extents extents, Address address);
  void prepare_node(const Graph& graph, const Node& node, Buckets buckets);

  Machine* machine_;
  Profile* profile_ = nullptr;
  std::vector<Graph> graphs_;
  Capacity capacity_;
  ProgramLayout layout_;
  size_t outbox_bytes_ = 0;
  size_t scratch_bytes_ = 0;
  std::set<std::array<int64_t, 5>> matmuls_;
  std::vector<ArenaBuffer> temporaries_;
  std::vector<Matrix> matrices_;
  std::optional<Transfers> transfers_;
};

}  // namespace tightfit::cpu

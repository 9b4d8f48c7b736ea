#include "backends/cpu/executor.h"

#include <algorithm>

#include "backends/cpu/bf16/own_products.h"
#include "backends/cpu/bf16/stored_weights.h"
#include "backends/cpu/integers/quantised.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"
#include "base/error.h"
#include "base/system.h"
#include "runtime/profile.h"

namespace tightfit::cpu {
namespace {

// All ones is a NaN in f32 and in bf16.
void poison(std::span<std::byte> memory) { std::ranges::fill(memory, std::byte{0xff}); }

bool goes_in_panels(const Op& op) {
  return std::holds_alternative<op::FourBitLinear>(op) || std::holds_alternative<op::FourBitInputGrad>(op);
}

bool is_matmul(const Op& op) {
  return std::holds_alternative<op::Linear>(op) || std::holds_alternative<op::LinearAdd>(op) ||
         std::holds_alternative<op::LinearInputGrad>(op) || std::holds_alternative<op::LinearWeightGrad>(op) ||
         goes_in_panels(op);
}

bool has_fixed_shapes(DType compute) { return compute == DType::bf16 && !has_own_bf16_products(); }

std::span<std::byte> checked_part(std::span<std::byte> memory, size_t offset, size_t bytes) {
  if (offset + bytes > memory.size()) fail("cpu: a transfer runs past its buffer.");
  return memory.subspan(offset, bytes);
}

}  // namespace

size_t Machine::bytes_of(const Type& type, Extents capacity) {
  if (type.layout != Layout::plain && has_fixed_shapes(type.dtype)) return gemm.packed_bytes(type);
  if (!is_quantised(type.dtype)) return type.plain_bytes(capacity);
  return Quantised({nullptr, type.dtype, type.height(capacity), type.width}, type.layout).bytes();
}

int64_t bucket_of(int64_t count, DType compute) {
  if (!has_fixed_shapes(compute)) return count;
  // These steps waste about 2% of a batch, and need some 50 shapes.
  if (count <= 256) return round_up(count, 16);
  return round_up(count, count <= 1024 ? 32 : 64);
}

void CpuBuffer::write(std::span<const std::byte> bytes, size_t offset) {
  std::ranges::copy(bytes, checked_part(memory(), offset, bytes.size()).begin());
}

void CpuBuffer::read(std::span<std::byte> bytes, size_t offset) const {
  std::ranges::copy(checked_part(memory(), offset, bytes.size()), bytes.begin());
}

// Also leaves `matrices_` large enough for the node, which is why `run` never has to grow it.
template <class Address>
Operands CpuExecutor::operands(const Graph& graph, const Node& node, Extents extents, Address address) {
  matrices_.clear();
  for (const auto* values : {&node.inputs, &node.outputs}) {
    for (const ValueId value : *values) {
      const Type& type = graph.values[value];
      matrices_.push_back({address(value), type.dtype, type.height(extents), type.width});
    }
  }
  return {.in = std::span(matrices_).first(node.inputs.size()),
          .out = std::span(matrices_).last(node.outputs.size()),
          .gemm = &machine_->gemm,
          .threads = machine_->options.threads,
          .longest_row = capacity_.longest_row,
          .transfers = transfers_ ? &*transfers_ : nullptr};
}

CpuExecutor::CpuExecutor(Machine& machine, const Program& program, Buckets buckets)
    : machine_(&machine), graphs_(program.graphs), capacity_(program.capacity) {
  const ThreadCount threads(machine.options.threads);
  if (has_own_bf16_products()) {
    for (Graph& graph : graphs_) graph = reading_stored_weights(std::move(graph));
  }
  layout_ = lay_out(program, graphs_, [&](const Type& type) { return machine.bytes_of(type, capacity_.extents); });
  if (machine.options.ranks != nullptr) {
    transfers_.emplace(*machine.options.ranks);
    outbox_bytes_ = Transfers::outbox_bytes(program);
  }
  for (const Range& range : layout_.slots) temporaries_.emplace_back(machine, range);
  for (const Graph& graph : graphs_) {
    for (const Node& node : graph.nodes) prepare_node(graph, node, buckets);
  }
}

size_t CpuExecutor::ragged_matmuls() const {
  constexpr int64_t kBlock = 64;
  return std::ranges::count_if(matmuls_,
                               [](const auto& shape) { return shape[3] % kBlock != 0 || shape[4] % kBlock != 0; });
}

void CpuExecutor::prepare_node(const Graph& graph, const Node& node, Buckets buckets) {
  const auto prepare_at = [&](Extents extents) {
    const Operands x = operands(graph, node, extents, [](ValueId /*value*/) { return nullptr; });
    scratch_bytes_ = std::max(scratch_bytes_, std::visit([&](const auto& op) { return prepare(op, x); }, node.op));
  };
  const Extents most = capacity_.extents;
  prepare_at(most);
  if (!is_matmul(node.op) || !has_fixed_shapes(graph.values[node.inputs[0]].dtype)) return;
  const Type& left = graph.values[node.inputs[0]];
  for (int64_t size = 0; size < left.height(most);) {
    size = bucket_of(size + 1, DType::bf16);
    const auto kind = static_cast<int64_t>(node.op.index());
    const int64_t width = graph.values[node.outputs[0]].width;
    matmuls_.insert({kind, std::ssize(node.inputs), size, left.width, width});
    // The last panel has a shape of its own.
    if (goes_in_panels(node.op)) matmuls_.insert({-kind, std::ssize(node.inputs), size, left.width, width});
    if (buckets == Buckets::all) prepare_at({std::min(size, most.tokens), std::min(size, most.rows)});
  }
  // Making each matmul leaves holes in the heap, which over a program add up to a fifth of their code.
  if (buckets == Buckets::all) release_free_memory();
}

void CpuExecutor::run(size_t index, std::span<Buffer* const> inputs, std::span<Buffer* const> outputs,
                      Extents extents) {
  const ThreadCount threads(machine_->options.threads);
  const Graph& graph = graphs_.at(index);
  const GraphLayout& layout = layout_.graphs[index];
  std::byte* values = machine_->arena->data() + layout_.slot_bytes;
  const std::span scratch(values + layout_.graph_bytes + outbox_bytes_, scratch_bytes_);
  if (transfers_) transfers_->use_outbox({values + layout_.graph_bytes, outbox_bytes_});
  const auto address = [&](ValueId value) {
    const Home& home = layout.homes[value];
    if (home.kind == Home::Kind::arena) return values + home.at;
    return dynamic_cast<CpuBuffer&>(*(home.kind == Home::Kind::input ? inputs : outputs)[home.at]).memory().data();
  };

  for (size_t time = 0; time < graph.nodes.size(); ++time) {
    const Node& node = graph.nodes[time];
    Operands x = operands(graph, node, extents, address);
    x.scratch = scratch;
    const double start = profile_ != nullptr ? profile_->now() : 0;
    if (transfers_) {
      for (const auto* ids : {&node.inputs, &node.outputs}) {
        for (const ValueId value : *ids)
          transfers_->clear({address(value), machine_->bytes_of(graph.values[value], extents)});
      }
    }
    for (const Update& update : layout.nodes[time].copies) copy(x.in[update.input], x.out[update.output]);
    std::visit([&](const auto& op) { cpu::run(op, x); }, node.op);
    if (profile_ != nullptr) {
      Work work = work_of(graph, node, extents);
      work.flops += attention_flops(node.op, x);
      profile_->add_op(node.name(), start, work);
    }
    if (machine_->options.poison_dead_memory) {
      finish_transfers();
      poison(scratch);
      for (const Range& dead : layout.nodes[time].dead_after) poison({values + dead.offset, dead.bytes});
    }
  }
}

void CpuExecutor::finish_transfers() {
  if (transfers_) transfers_->finish();
}

void CpuExecutor::discard(size_t slot) {
  if (machine_->options.poison_dead_memory) poison(temporaries_[slot].memory());
}

}  // namespace tightfit::cpu

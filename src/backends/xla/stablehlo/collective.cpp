#include <fmt/ranges.h>

#include <numeric>

#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

std::string all_replicas(int64_t devices) {
  Dims replicas(devices);
  std::iota(replicas.begin(), replicas.end(), 0);
  return fmt::format("replica_groups = dense<[{}]> : tensor<1x{}xi64>", replicas, devices);
}

int64_t sharded_axis(const TensorType& whole) { return whole.dims[0] == 1 ? 1 : 0; }

// With zeros after it, up to a whole shard for each device.
Tensor in_whole_shards(const Tensor& whole, const TensorType& shard, int64_t devices) {
  const int64_t axis = sharded_axis(whole);
  return padded(whole, axis, 0, shard.dims[axis] * devices);
}

}  // namespace

Tensors lower(const op::AllReduce& op, const Operands& x) {
  const Tensor& own = x.in[0];
  if (op.devices == 1) return {own};
  const std::string text = fmt::format("\"stablehlo.all_reduce\"({}) {} {{{}}}", own.name, adding_region(own.element),
                                       all_replicas(op.devices));
  return {x.function->emit_typed(own, text, {own})};
}

Tensors lower(const op::ReduceScatter& op, const Operands& x) {
  const Tensor& total = x.in[1];
  const Tensor own = in_whole_shards(x.in[0], total, op.devices);
  if (op.devices == 1) return {total + own};
  const std::string text =
      fmt::format("\"stablehlo.reduce_scatter\"({}) {} {{scatter_dimension = {} : i64, {}}}", own.name,
                  adding_region(own.element), sharded_axis(x.in[0]), all_replicas(op.devices));
  return {total + x.function->emit_typed(total, text, {own})};
}

Tensors lower(const op::AllGather& op, const Operands& x) {
  const Tensor& shard = x.in[0];
  if (op.devices == 1) return {shard};
  const int64_t axis = sharded_axis(x.out[0]);
  TensorType joined{shard.element, shard.dims};
  joined.dims[axis] *= op.devices;
  const std::string text = fmt::format("\"stablehlo.all_gather\"({}) {{all_gather_dim = {} : i64, {}}}", shard.name,
                                       axis, all_replicas(op.devices));
  return {slice(x.function->emit_typed(joined, text, {shard}), axis, 0, x.out[0].dims[axis])};
}

Tensors lower(const op::OwnShard& op, const Operands& x) {
  const TensorType& shard = x.out[0];
  const Tensor whole = in_whole_shards(x.in[0], shard, op.devices);
  if (op.devices == 1) return {whole};
  const int64_t axis = sharded_axis(x.in[0]);
  const TensorType index{Element::u32, {}};
  Tensors start(2, filled(*x.function, index, 0));
  start[axis] =
      x.function->emit(index, "stablehlo.replica_id : " + index.text()) * static_cast<double>(shard.dims[axis]);
  const std::string text = fmt::format("stablehlo.dynamic_slice {}, {}, {}, sizes = {}", whole.name, start[0].name,
                                       start[1].name, shard.dims);
  return {x.function->emit_typed(shard, text, {whole, start[0], start[1]})};
}

}  // namespace tightfit::stablehlo

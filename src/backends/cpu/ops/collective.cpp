// A process is one device. When it is alone, its shard is the whole tensor.
#include <algorithm>

#include "backends/cpu/ops.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/transfers.h"
#include "base/error.h"

namespace tightfit::cpu {
namespace {

bool is_alone(int64_t devices, const Operands& x) {
  const int64_t ranks = x.transfers != nullptr ? x.transfers->size() : 1;
  if (devices != ranks) fail("cpu: a program for {} devices cannot run on {}.", devices, ranks);
  return ranks == 1;
}

}  // namespace

void run(const op::AllReduce& op, const Operands& x) {
  if (!is_alone(op.devices, x)) x.transfers->start_all_reduce(x.out[0]);
}

void run(const op::ReduceScatter& op, const Operands& x) {
  if (is_alone(op.devices, x)) return run(op::Add{}, {.in = x.in, .out = x.out});
  x.transfers->start_reduce_scatter(x.in[0], x.out[0]);
}

void run(const op::AllGather& op, const Operands& x) {
  if (is_alone(op.devices, x)) return copy(x.in[0], x.out[0]);
  x.transfers->all_gather(x.in[0], x.out[0]);
}

void run(const op::OwnShard& op, const Operands& x) {
  const Matrix& shard = x.out[0];
  const int64_t first = is_alone(op.devices, x) ? 0 : std::min(x.transfers->rank() * shard.size(), x.in[0].size());
  const int64_t count = std::min(shard.size(), x.in[0].size() - first);
  copy(x.in[0].elements(first, count), shard.elements(0, count));
  fill_zeros(shard.elements(count, shard.size() - count));
}

}  // namespace tightfit::cpu

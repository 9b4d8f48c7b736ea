// This back end is one device, whose shard is the whole tensor.
#include "backends/reference/ops.h"

namespace tightfit::reference {

void run(const op::AllReduce& /*op*/, const Tensors& in, Tensors& out) { out[0] = in[0]; }

void run(const op::ReduceScatter& /*op*/, const Tensors& in, Tensors& out) { run(op::Add{}, in, out); }

void run(const op::AllGather& /*op*/, const Tensors& in, Tensors& out) { out[0] = in[0]; }

void run(const op::OwnShard& /*op*/, const Tensors& in, Tensors& out) { out[0] = in[0]; }

}  // namespace tightfit::reference

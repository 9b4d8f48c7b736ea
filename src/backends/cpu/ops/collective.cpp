// This back end is one device, whose shard is the whole tensor.
#include "backends/cpu/ops.h"
#include "backends/cpu/passes.h"
#include "base/error.h"

namespace tightfit::cpu {
namespace {

void require_one(int64_t devices) {
  if (devices != 1) fail("cpu: a program for {} devices cannot run on one.", devices);
}

}  // namespace

void run(const op::AllReduce& op, const Operands& /*x*/) { require_one(op.devices); }

void run(const op::ReduceScatter& op, const Operands& x) {
  require_one(op.devices);
  run(op::Add{}, {.in = x.in, .out = x.out});
}

void run(const op::AllGather& op, const Operands& x) {
  require_one(op.devices);
  copy(x.in[0], x.out[0]);
}

void run(const op::OwnShard& op, const Operands& x) {
  require_one(op.devices);
  copy(x.in[0], x.out[0]);
}

}  // namespace tightfit::cpu

#include "graph/ops/collective.h"

#include "base/arithmetic.h"

namespace tightfit {

Type shard_of(const Type& whole, int64_t devices) {
  if (whole.fixed_height == 1) return Type::fixed(whole.dtype, 1, divide_up(whole.width, devices));
  return Type::fixed(whole.dtype, divide_up(whole.fixed_height, devices), whole.width);
}

namespace op {
namespace {

const Type& fixed_input(const Signature& in, size_t inputs, DType dtype = DType::f32) {
  in.expect_count(inputs);
  in.expect(0, Type::fixed(dtype, in[0].fixed_height, in[0].width));
  return in[0];
}

}  // namespace

Types infer(const AllReduce& /*op*/, const Signature& in) { return {fixed_input(in, 1)}; }

Types infer(const ReduceScatter& op, const Signature& in) {
  in.expect(1, shard_of(fixed_input(in, 2), op.devices));
  return {in[1]};
}

Types infer(const AllGather& op, const Signature& in) {
  in.expect(fixed_input(in, 1, op.whole.dtype) == shard_of(op.whole, op.devices), "a shard of the whole");
  return {op.whole};
}

Types infer(const OwnShard& op, const Signature& in) { return {shard_of(fixed_input(in, 1, in[0].dtype), op.devices)}; }

}  // namespace op
}  // namespace tightfit

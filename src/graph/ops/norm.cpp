#include "graph/ops/norm.h"

#include "graph/tape.h"

namespace tightfit::op {

Types infer(const LayerNorm& /*op*/, const Signature& in) {
  in.expect_count(3);
  for (const size_t vector : {1, 2}) in.expect(vector, Type::fixed(DType::f32, 1, in.floats(0).width));
  return {in[0]};
}

Types infer(const LayerNormGrad& /*op*/, const Signature& in) {
  in.expect_count(5);
  in.expect(1, in.floats(0));
  for (const size_t vector : {2, 3, 4}) in.expect(vector, Type::fixed(DType::f32, 1, in[0].width));
  return {in[0], in[3], in[4]};
}

Types infer(const RmsNorm& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(1, Type::fixed(DType::f32, 1, in[1].width));
  in.expect(in.floats(0).width % in[1].width == 0, "a width that its scale's divides");
  return {in[0]};
}

Types infer(const RmsNormGrad& /*op*/, const Signature& in) {
  in.expect_count(4);
  in.expect(1, in.floats(0));
  for (const size_t vector : {2, 3}) in.expect(vector, Type::fixed(DType::f32, 1, in[2].width));
  return {in[0], in[3]};
}

void derive(const LayerNorm& op, const Node& node, Tape& tape) {
  const ValueId x = node.inputs[0];
  const ValueId scale = node.inputs[1];
  const ValueId shift = node.inputs[2];
  const auto results =
      tape.apply_all(LayerNormGrad{op.epsilon}, {tape.gradient(node), x, scale, tape.total(scale), tape.total(shift)});
  tape.add(x, results[0]);
  tape.set(scale, results[1]);
  tape.set(shift, results[2]);
}

void derive(const RmsNorm& op, const Node& node, Tape& tape) {
  const ValueId x = node.inputs[0];
  const ValueId scale = node.inputs[1];
  const auto results = tape.apply_all(RmsNormGrad{op}, {tape.gradient(node), x, scale, tape.total(scale)});
  tape.add(x, results[0]);
  tape.set(scale, results[1]);
}

}  // namespace tightfit::op

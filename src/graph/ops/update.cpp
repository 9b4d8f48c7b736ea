#include "graph/ops/update.h"

namespace tightfit::op {
namespace {

void expect_state_and_rates(const Signature& in) {
  in.expect(in.floats(0).dtype != DType::f16, "state in f32 or bf16");
  for (const size_t state : {0, 1, 2, 3}) in.expect(state, Type::fixed(in[0].dtype, in[0].fixed_height, in[0].width));
  in.expect(4, Type::fixed(DType::f32, 1, kRateCount));
  in.expect(5, Type::fixed(DType::f32, 1, 1));
}

}  // namespace

Types infer(const RoundStochastically& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(0, Type::fixed(DType::f32, in[0].fixed_height, in[0].width));
  in.expect(1, kKeyType);
  return {in[0].with(DType::bf16, in[0].width)};
}

Types infer(const SquaredNorm& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.floats(0);
  in.expect(1, Type::fixed(DType::f32, 1, 1));
  return {in[1]};
}

Types infer(const AdamW& /*op*/, const Signature& in) {
  in.expect_count(7);
  expect_state_and_rates(in);
  in.expect(6, kKeyType);
  return {in[0], in[1], in[2], in[3]};
}

Types infer(const Lamb& /*op*/, const Signature& in) {
  in.expect_count(8);
  expect_state_and_rates(in);
  in.expect(6, kKeyType);
  in.expect(7, kLambNormsType);
  return {in[0], in[1], in[2], in[3]};
}

Types infer(const MovingAverage& /*op*/, const Signature& in) {
  in.expect_count(5);
  in.expect(in.floats(0).dtype != DType::f16, "state in f32 or bf16");
  in.expect(1, in[0]);
  in.expect(2, Type::fixed(DType::f32, 1, kRateCount));
  in.expect(3, Type::fixed(DType::f32, 1, 1));
  in.expect(4, kKeyType);
  return {in[0]};
}

Types infer(const LambNorms& /*op*/, const Signature& in) {
  in.expect_count(7);
  expect_state_and_rates(in);
  in.expect(6, kLambNormsType);
  return {in[6]};
}

}  // namespace tightfit::op

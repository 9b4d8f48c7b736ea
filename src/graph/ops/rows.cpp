#include "graph/ops/rows.h"

#include "base/error.h"
#include "graph/tape.h"

namespace tightfit::op {

Types infer(const Gather& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(in[0].layout == Layout::plain, "a plain table");
  in.expect(1, in[1].with(DType::i32, 1));
  return {in[1].with(in[0].dtype, in[0].width)};
}

Types infer(const ScatterAdd& /*op*/, const Signature& in) {
  in.expect_count(3);
  in.expect(1, in.floats(0).with(DType::i32, 1));
  in.expect(2, in[2].with(in[0].dtype, in[0].width));
  return {in[2]};
}

Types infer(const RowMean& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(0, Type::per_token(DType::f32, in[0].width));
  in.expect(1, Type::per_row(DType::i32, 2));
  return {Type::per_row(DType::f32, in[0].width)};
}

Types infer(const RowMeanGrad& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(0, Type::per_row(DType::f32, in[0].width));
  in.expect(1, Type::per_row(DType::i32, 2));
  return {Type::per_token(DType::f32, in[0].width)};
}

void derive(const Gather& op, const Node& node, Tape& tape) {
  const ValueId table = node.inputs[0];
  tape.set(table, tape.apply(ScatterAdd{op.untrained_line}, {tape.gradient(node), node.inputs[1], tape.total(table)}));
}

void derive(const ScatterAdd& op, const Node& node, Tape& tape) {
  if (op.untrained_line >= 0) fail("graph: {} has no derivative when it skips a matrix row.", ScatterAdd::name);
  tape.add(node.inputs[0], tape.apply(Gather{}, {tape.gradient(node), node.inputs[1]}));
  tape.add(node.inputs[2], tape.gradient(node));
}

void derive(const RowMean& /*op*/, const Node& node, Tape& tape) {
  tape.add(node.inputs[0], tape.apply(RowMeanGrad{}, {tape.gradient(node), node.inputs[1]}));
}

}  // namespace tightfit::op

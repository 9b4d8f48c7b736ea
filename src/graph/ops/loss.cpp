#include "graph/ops/loss.h"

#include "graph/tape.h"

namespace tightfit::op {
namespace {

// Checks x, the table, the bias and the words, which start at input `first`.
const Type& checked_lines(const Signature& in, size_t first) {
  const Type& x = in.floats(first);
  const int64_t words = in[first + 1].fixed_height;
  in.expect(first + 1, Type::fixed(DType::f32, words, x.width));
  in.expect(first + 2, Type::fixed(DType::f32, 1, words));
  in.expect(first + 3, x.with(DType::i32, 1));
  return x;
}

}  // namespace

Types infer(const Loss& /*op*/, const Signature& in) {
  in.expect_count(4);
  for (const size_t input : {0, 1, 2}) in.expect(input, in[0].with(DType::f32, in[0].width));
  in.expect(3, Type::fixed(DType::f32, 1, 1));
  return {in[3], in[0]};
}

Types infer(const WordLoss& /*op*/, const Signature& in) {
  in.expect_count(4);
  const Type& x = checked_lines(in, 0);
  return {x.with(DType::f32, kWordScores), x.with(DType::f32, 1)};
}

Types infer(const WordLossGrad& /*op*/, const Signature& in) {
  in.expect_count(7, 1);
  const Type& x = checked_lines(in, 1);
  in.expect(0, x.with(DType::f32, kWordScores));
  in.expect(5, x.with(DType::f32, 1));
  in.expect(6, in[3]);
  if (in.size() == 7) return {x, in[6]};
  in.expect(7, in[2]);
  return {x, in[6], in[7]};
}

void derive(const WordLoss& op, const Node& node, Tape& tape) {
  const ValueId x = node.inputs[0];
  const ValueId table = node.inputs[1];
  const ValueId bias = node.inputs[2];
  std::vector inputs = {tape.gradient(node), x, table, bias, node.inputs[3], node.outputs[1], tape.total(bias)};
  if (tape.wants(table)) inputs.push_back(tape.total(table));
  const std::vector<ValueId> results = tape.apply_all(WordLossGrad{op.chunk}, inputs);
  tape.add(x, results[0]);
  tape.set(bias, results[1]);
  if (tape.wants(table)) tape.set(table, results[2]);
}

}  // namespace tightfit::op

#include "graph/ops/attention.h"

#include "graph/tape.h"

namespace tightfit::op {
namespace {

Types check_forward(const Attention& op, const Signature& in, size_t further_inputs) {
  in.expect_count((op.dropout > 0 ? 6 : 5) + further_inputs);
  const Type& queries = in.floats(0);
  in.expect(op.heads > 0 && queries.width % op.heads == 0, "a width that its heads divide");
  for (const size_t input : {1, 2}) in.expect(input, Type::per_token(queries.dtype, in[1].width));
  in.expect(queries.width % in[1].width == 0 && op.heads % (queries.width / in[1].width) == 0,
            "as many query heads for each key head");
  in.expect(op.causal || op.window == 0, "no window unless it is causal");
  for (const size_t input : {3, 4}) in.expect(input, Type::per_row(DType::i32, 2));
  if (op.dropout > 0) in.expect(5, queries.with(DType::u32, 2));
  return {queries, queries.with(DType::f32, op.heads)};
}

}  // namespace

Types infer(const Attention& op, const Signature& in) { return check_forward(op, in, 0); }

Types infer(const AttentionGrad& op, const Signature& in) {
  const Types forward = check_forward(op.forward, in, 2);
  in.expect(in.size() - 2, forward[0]);
  in.expect(in.size() - 1, forward[1]);
  return {in[0], in[1], in[2]};
}

void derive(const Attention& op, const Node& node, Tape& tape) {
  std::vector<ValueId> inputs = node.inputs;
  inputs.push_back(tape.gradient(node));
  inputs.push_back(node.outputs[1]);
  const auto gradients = tape.apply_all(AttentionGrad{op}, inputs);
  for (size_t i = 0; i < gradients.size(); ++i) tape.add(node.inputs[i], gradients[i]);
}

}  // namespace tightfit::op

#include "graph/ops/attention.h"

#include "graph/tape.h"

namespace tightfit::op {
namespace {

Types check_forward(const Attention& op, const Signature& in, size_t further_inputs) {
  in.expect_count(op.positions_input() + (op.is_disentangled() ? 2 : 0) + further_inputs);
  const Type& queries = in.floats(0);
  in.expect(op.heads > 0 && queries.width % op.heads == 0, "a width that its heads divide");
  for (const size_t input : {1, 2}) in.expect(input, Type::per_token(queries.dtype, in[1].width));
  in.expect(queries.width % in[1].width == 0 && op.heads % (queries.width / in[1].width) == 0,
            "as many query heads for each key head");
  if (op.is_disentangled() || (op.window > 0 && !op.causal))
    in.expect(queries.extent == Extent::tokens, "a query for each token, since distances count");
  if (op.is_disentangled()) {
    const size_t first = op.positions_input();
    for (const size_t input : {first, first + 1})
      in.expect(input, Type::fixed(queries.dtype, in[first].fixed_height, queries.width));
    in.expect(!op.causal && op.window == 0 && in[1].width == queries.width, "all keys, and their own for each head");
    in.expect(op.position_lines.size() % 2 == 1 && std::ranges::is_sorted(op.position_lines) &&
                  op.position_lines.front() >= 0 && op.position_lines.back() < in[first].fixed_height,
              "rising lines of its tables for the distances from -n to n");
  }
  for (const size_t input : {3, 4}) in.expect(input, Type::per_row(DType::i32, 2));
  if (op.dropout > 0) in.expect(5, queries.with(DType::u32, 2));
  return {queries, queries.with(DType::f32, op.heads)};
}

}  // namespace

Types infer(const Attention& op, const Signature& in) { return check_forward(op, in, 0); }

Types infer(const AttentionGrad& op, const Signature& in) {
  const Types forward = check_forward(op.forward, in, 3);
  for (const size_t input : {in.size() - 3, in.size() - 2}) in.expect(input, forward[0]);
  in.expect(in.size() - 1, forward[1]);
  if (!op.forward.is_disentangled()) return {in[0], in[1], in[2]};
  const Type& positions = in[op.forward.positions_input()];
  return {in[0], in[1], in[2], positions, positions};
}

void derive(const Attention& op, const Node& node, Tape& tape) {
  std::vector<ValueId> inputs = node.inputs;
  inputs.insert(inputs.end(), {node.outputs[0], tape.gradient(node), node.outputs[1]});
  const auto gradients = tape.apply_all(AttentionGrad{op}, inputs);
  for (size_t i = 0; i < gradients.size(); ++i)
    tape.add(node.inputs[i < 3 ? i : op.positions_input() + i - 3], gradients[i]);
}

}  // namespace tightfit::op

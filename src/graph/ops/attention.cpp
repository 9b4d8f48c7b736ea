#include "graph/ops/attention.h"

#include "graph/tape.h"

namespace tightfit::op {
namespace {

void check_positions(const Attention& op, const Signature& in) {
  const size_t first = op.positions_input();
  const int64_t lines = in[first].fixed_height;
  const Type table =
      op.has_distance_biases ? Type::fixed(DType::f32, lines, op.heads) : Type::fixed(in[0].dtype, lines, in[0].width);
  for (size_t input = first; input < first + op.position_tables(); ++input) in.expect(input, table);
  in.expect(!op.causal && op.window == 0 && in[1].width == in[0].width, "all keys, and their own for each head");
  const auto is_inside = [&](int32_t line) { return line >= 0 && line < lines; };
  in.expect(op.position_lines.size() % 2 == 1 && std::ranges::all_of(op.position_lines, is_inside),
            "a row of its tables for each distance from -n to n");
  in.expect(op.has_distance_biases || std::ranges::is_sorted(op.position_lines), "table rows that never fall");
}

Types check_forward(const Attention& op, const Signature& in, size_t further_inputs) {
  in.expect_count(op.positions_input() + op.position_tables() + further_inputs);
  const Type& queries = in.floats(0);
  in.expect(op.heads > 0 && queries.width % op.heads == 0, "a width that its heads divide");
  for (const size_t input : {1, 2}) in.expect(input, Type::per_token(queries.dtype, in[1].width));
  in.expect(queries.width % in[1].width == 0 && op.heads % (queries.width / in[1].width) == 0,
            "as many query heads for each key head");
  if (op.position_tables() > 0 || (op.window > 0 && !op.causal))
    in.expect(queries.extent == Extent::tokens, "a query for each token, since distances count");
  if (op.position_tables() > 0) check_positions(op, in);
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
  Types gradients = {in[0], in[1], in[2]};
  for (size_t table = 0; table < op.forward.position_tables(); ++table)
    gradients.push_back(in[op.forward.positions_input() + table]);
  return gradients;
}

void derive(const Attention& op, const Node& node, Tape& tape) {
  std::vector<ValueId> inputs = node.inputs;
  inputs.insert(inputs.end(), {node.outputs[0], tape.gradient(node), node.outputs[1]});
  const auto gradients = tape.apply_all(AttentionGrad{op}, inputs);
  for (size_t i = 0; i < gradients.size(); ++i)
    tape.add(node.inputs[i < 3 ? i : op.positions_input() + i - 3], gradients[i]);
}

}  // namespace tightfit::op

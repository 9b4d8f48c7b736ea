#include <fmt/format.h>

#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

// [tokens, rows]: each token's share in each row's mean.
Tensor shares(const Tensor& spans, int64_t tokens) {
  const Tensor counts = reshape(widened(column(spans, 1)), {1, spans.dims[0]});
  return select(lies_in(spans, tokens), 1 / max(counts, 1), 0);
}

}  // namespace

Tensor lies_in(const Tensor& spans, int64_t lines) {
  const Dims each_row = {1, spans.dims[0]};
  const Tensor place = iota(*spans.function, {Element::i32, {lines, 1}}, 0) - reshape(column(spans, 0), each_row);
  return (place >= 0) & (place < reshape(column(spans, 1), each_row));
}

Tensors lower(const op::Gather& /*op*/, const Operands& x) {
  const Tensor& table = x.in[0];
  const Tensor& indices = x.in[1];
  if (table.dims[0] == 0) return {filled(*x.function, x.out[0], 0)};
  const std::string text = fmt::format(
      "\"stablehlo.gather\"({}, {}) {{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = "
      "[0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, {}>}}",
      table.name, indices.name, table.dims[1]);
  // A gather clamps its indices.
  const Tensor lines = x.function->emit_typed(x.out[0], text, {table, indices});
  return {select(indices >= 0, lines, 0)};
}

Tensors lower(const op::ScatterAdd& op, const Operands& x) {
  const Tensor total = widened(x.in[2]);
  const Tensor dy = widened(x.in[0]);
  // A scatter skips an index that is out of bounds.
  const Tensor trained = (x.in[1] >= 0) & compare("NE", x.in[1], op.untrained_line);
  const Tensor indices = select(trained, x.in[1], static_cast<double>(total.dims[0]));
  const std::string text = fmt::format(
      "\"stablehlo.scatter\"({}, {}, {}) {} {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], "
      "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}",
      total.name, indices.name, dy.name, adding_region(Element::f32));
  return {x.function->emit_typed(total, text, {total, indices, dy})};
}

Tensors lower(const op::RowMean& /*op*/, const Operands& x) {
  return {dot({shares(x.in[1], x.in[0].dims[0]), 0}, {x.in[0], 0})};
}

Tensors lower(const op::RowMeanGrad& /*op*/, const Operands& x) {
  return {dot({shares(x.in[1], x.out[0].dims[0]), 1}, {x.in[0], 0})};
}

}  // namespace tightfit::stablehlo

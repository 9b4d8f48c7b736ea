// The chunks are written out, not looped over, as attention's tiles are.
#include <algorithm>
#include <limits>

#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

struct Chunk {
  // `in` starts with x, the table, the bias and the words.
  Chunk(std::span<const Tensor> in, int64_t first, int64_t most)
      : count(std::min(most, in[1].dims[0] - first)),
        table(convert(slice(in[1], 0, first, count), in[0].element)),
        logits(dot({in[0], 1}, {table, 1}) + slice(in[2], 1, first, count)),
        is_true(
            compare("EQ", iota(*logits.function, {Element::i32, {1, count}}, 1), in[3] - static_cast<double>(first))) {}

  int64_t count;
  Tensor table;
  Tensor logits;
  Tensor is_true;
};

}  // namespace

Tensors lower(const op::WordLoss& op, const Operands& x) {
  Tensor most = filled(*x.function, x.out[1], std::numeric_limits<float>::lowest());
  Tensor total = filled(*x.function, x.out[1], 0);
  Tensor true_logit = total;
  for (int64_t first = 0; first < x.in[1].dims[0]; first += op.chunk) {
    const Chunk chunk(x.in, first, op.chunk);
    const Tensor new_most = max(most, largest(chunk.logits, 1));
    total = total * exp(most - new_most) + sum(exp(chunk.logits - new_most), 1);
    true_logit = true_logit + sum(select(chunk.is_true, chunk.logits, 0), 1);
    most = new_most;
  }
  const Tensor real = x.in[3] >= 0;
  const Tensor scores = concatenate(concatenate(most - true_logit + log(total), select(true_logit >= most, 1, 0), 1),
                                    filled(*x.function, x.out[1], 1), 1);
  return {select(real, scores, 0), select(real, most + log(total), 0)};
}

Tensors lower(const op::WordLossGrad& op, const Operands& x) {
  const std::span<const Tensor> in = std::span(x.in).subspan(1);
  const Tensor real = in[3] >= 0;
  const Tensor factor = column(x.in[0], op::kCrossEntropy);
  // By x, by the bias and by the table.
  Tensors results = {filled(*x.function, {Element::f32, in[0].dims}, 0)};
  const auto append = [&](size_t output, const Tensor& part, int64_t axis) {
    if (output < results.size()) {
      results[output] = concatenate(results[output], part, axis);
    } else {
      results.push_back(part);
    }
  };
  for (int64_t first = 0; first < in[1].dims[0]; first += op.chunk) {
    const Chunk chunk(in, first, op.chunk);
    const Tensor slopes = select(real, factor * (exp(chunk.logits - x.in[5]) - select(chunk.is_true, 1, 0)), 0);
    const Tensor narrow = convert(slopes, in[0].element);
    results[0] = results[0] + dot({narrow, 1}, {chunk.table, 0});
    append(1, slice(x.in[6], 1, first, chunk.count) + sum(slopes, 0), 1);
    if (x.in.size() == 8) append(2, slice(x.in[7], 0, first, chunk.count) + dot({narrow, 0}, {in[0], 0}), 0);
  }
  return results;
}

}  // namespace tightfit::stablehlo

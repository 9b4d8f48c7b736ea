// A step has few logits, so the losses are scalar, and in double precision.
#include "backends/cpu/ops.h"
#include "graph/loss_values.h"

namespace tightfit::cpu {

void run(const op::Loss& op, const Operands& x) {
  double total = *x.out[0].line<float>(0);
  for (int64_t row = 0; row < x.in[0].height; ++row) {
    const auto line = [&](const Matrix& matrix) { return std::span(matrix.line<float>(row), matrix.width); };
    total += row_loss(op.kind, {line(x.in[0]), line(x.in[1]), line(x.in[2])}, line(x.out[1]));
  }
  *x.out[0].line<float>(0) = static_cast<float>(total);
}

}  // namespace tightfit::cpu

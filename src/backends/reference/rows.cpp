#include <cstdint>

#include "backends/reference/ops.h"

namespace tightfit::reference {

void run(const op::Gather& /*op*/, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) {
    if (in[1](i, 0) >= 0) out[0](i, j) = in[0](in[1].integer(i, 0), j);
  });
}

void run(const op::ScatterAdd& op, const Tensors& in, Tensors& out) {
  in[0].each([&](int64_t i, int64_t j) {
    const int64_t line = in[1].integer(i, 0);
    if (line >= 0 && line != op.untrained_line) out[0](line, j) += in[0](i, j);
  });
}

void run(const op::RowMean& /*op*/, const Tensors& in, Tensors& out) {
  const Tensor& spans = in[1];
  out[0].each([&](int64_t row, int64_t j) {
    for (int64_t t = 0; t < spans.integer(row, 1); ++t)
      out[0](row, j) += in[0](spans.integer(row, 0) + t, j) / spans(row, 1);
  });
}

void run(const op::RowMeanGrad& /*op*/, const Tensors& in, Tensors& out) {
  const Tensor& spans = in[1];
  in[0].each([&](int64_t row, int64_t j) {
    for (int64_t t = 0; t < spans.integer(row, 1); ++t)
      out[0](spans.integer(row, 0) + t, j) = in[0](row, j) / spans(row, 1);
  });
}

}  // namespace tightfit::reference

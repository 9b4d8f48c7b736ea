#include <algorithm>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {
namespace {

// The same elements, in lines as wide as the scale.
Matrix runs_of(const Matrix& x, const Matrix& scale) { return {x.data, x.dtype, x.size() / scale.width, scale.width}; }

}  // namespace

void run(const op::LayerNorm& op, const Operands& x) {
  parallel_ranges(x.out[0].height, task_lines(x.out[0]), [&](int64_t first, int64_t count) {
    kernel::layer_norm(op.epsilon, x.in[0].lines(first, count), x.in[1].line<float>(0), x.in[2].line<float>(0),
                       x.out[0].lines(first, count));
  });
}

size_t prepare(const op::LayerNormGrad& /*op*/, const Operands& x) {
  return partial_sums(x.in[0], 2 * x.in[0].width, nullptr).bytes();
}

void run(const op::LayerNormGrad& op, const Operands& x) {
  const Matrix& dy = x.in[0];
  const Matrix partial = partial_sums(dy, 2 * dy.width, x.scratch.data());
  parallel_ranges(dy.height, kLinesPerPartialSum, [&](int64_t first, int64_t count) {
    auto* sums = partial.line<float>(first / kLinesPerPartialSum);
    std::fill_n(sums, partial.width, 0.0F);
    kernel::layer_norm_grad(op.epsilon, dy.lines(first, count), x.in[1].lines(first, count), x.in[2].line<float>(0),
                            x.out[0].lines(first, count), sums, sums + dy.width);
  });
  add_partial_sums(partial, 0, x.out[1]);
  add_partial_sums(partial, dy.width, x.out[2]);
}

void run(const op::RmsNorm& op, const Operands& x) {
  const Matrix& scale = x.in[1];
  parallel_ranges(x.out[0].height, task_lines(x.out[0]), [&](int64_t first, int64_t count) {
    kernel::rms_norm(op, runs_of(x.in[0].lines(first, count), scale), scale.line<float>(0),
                     runs_of(x.out[0].lines(first, count), scale));
  });
}

size_t prepare(const op::RmsNormGrad& /*op*/, const Operands& x) {
  return partial_sums(x.in[0], x.in[2].width, nullptr).bytes();
}

void run(const op::RmsNormGrad& op, const Operands& x) {
  const Matrix& scale = x.in[2];
  const Matrix partial = partial_sums(x.in[0], scale.width, x.scratch.data());
  parallel_ranges(x.in[0].height, kLinesPerPartialSum, [&](int64_t first, int64_t count) {
    const auto part = [&](const Matrix& whole) { return runs_of(whole.lines(first, count), scale); };
    auto* sums = partial.line<float>(first / kLinesPerPartialSum);
    std::fill_n(sums, partial.width, 0.0F);
    kernel::rms_norm_grad(op.forward, part(x.in[0]), part(x.in[1]), scale.line<float>(0), part(x.out[0]), sums);
  });
  add_partial_sums(partial, 0, x.out[1]);
}

}  // namespace tightfit::cpu

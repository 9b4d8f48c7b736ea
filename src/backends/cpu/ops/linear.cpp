#include <algorithm>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"
#include "base/error.h"

namespace tightfit::cpu {
namespace {

// f32 goes through oneDNN's sgemm, which reads weights as they are stored, takes any shape, and on AVX2 is faster
// than its matmul primitive in all three products.
bool is_f32(const Operands& x) { return x.in[0].dtype == DType::f32; }

Product forward(const Operands& x) {
  return {Product::Kind::forward, x.in[0].height, x.out[0].width, x.in[0].width, x.in.size() == 3};
}

Product forward_sum(const Operands& x) {
  return {Product::Kind::forward_sum, x.in[0].height, x.out[0].width, x.in[0].width, true};
}

Product input_grad(const Operands& x) {
  return {Product::Kind::input_grad, x.in[0].height, x.in[0].width, x.out[0].width, x.in.size() == 3};
}

Product weight_grad(const Operands& x) {
  return {Product::Kind::weight_grad, x.in[0].height, x.in[0].width, x.in[1].width, true};
}

}  // namespace

size_t prepare(const op::Pack& op, const Operands& x) {
  if (op.to != DType::bf16) fail("The CPU computes in f32 or bf16, not in {}.", name_of(op.to));
  return x.gemm->prepare_pack(x.in[0], op.layout);
}

void run(const op::Pack& op, const Operands& x) { x.gemm->pack(x.in[0], op.layout, x.out[0].data, x.scratch); }

size_t prepare(const op::Linear& /*op*/, const Operands& x) { return is_f32(x) ? 0 : x.gemm->prepare(forward(x)); }

void run(const op::Linear& /*op*/, const Operands& x) {
  const Matrix& y = x.out[0];
  const float* bias = x.in.size() == 3 ? x.in[2].line<float>(0) : nullptr;
  if (!is_f32(x)) {
    x.gemm->multiply(forward(x), x.in[0], x.in[1], bias, y, x.scratch);
    return;
  }
  if (bias != nullptr) {
    parallel_ranges(y.height, task_lines(y), [&](int64_t first, int64_t count) {
      for (int64_t line = first; line < first + count; ++line) std::copy_n(bias, y.width, y.line<float>(line));
    });
  }
  sgemm('N', x.in[0], 'T', x.in[1], bias != nullptr, y);
}

size_t prepare(const op::LinearAdd& /*op*/, const Operands& x) {
  return is_f32(x) ? 0 : x.gemm->prepare(forward_sum(x));
}

void run(const op::LinearAdd& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('N', x.in[0], 'T', x.in[1], true, x.out[0]);
  } else {
    x.gemm->multiply(forward_sum(x), x.in[0], x.in[1], nullptr, x.out[0], x.scratch);
  }
}

size_t prepare(const op::LinearInputGrad& /*op*/, const Operands& x) {
  return is_f32(x) ? 0 : x.gemm->prepare(input_grad(x));
}

void run(const op::LinearInputGrad& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('N', x.in[0], 'N', x.in[1], x.in.size() == 3, x.out[0]);
  } else {
    x.gemm->multiply(input_grad(x), x.in[0], x.in[1], nullptr, x.out[0], x.scratch);
  }
}

size_t prepare(const op::LinearWeightGrad& /*op*/, const Operands& x) {
  return is_f32(x) ? 0 : x.gemm->prepare(weight_grad(x));
}

void run(const op::LinearWeightGrad& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('T', x.in[0], 'N', x.in[1], true, x.out[0]);
  } else {
    x.gemm->multiply(weight_grad(x), x.in[0], x.in[1], nullptr, x.out[0], x.scratch);
  }
}

size_t prepare(const op::BiasGrad& /*op*/, const Operands& x) {
  return partial_sums(x.in[0], x.in[0].width, nullptr).bytes();
}

void run(const op::BiasGrad& /*op*/, const Operands& x) {
  const Matrix& dy = x.in[0];
  const Matrix partial = partial_sums(dy, dy.width, x.scratch.data());
  parallel_ranges(dy.height, kLinesPerPartialSum, [&](int64_t first, int64_t count) {
    const std::span sums(partial.line<float>(first / kLinesPerPartialSum), dy.width);
    std::ranges::fill(sums, 0.0F);
    kernel::add_column_sums(dy.lines(first, count), 0, sums);
  });
  add_partial_sums(partial, 0, x.out[0]);
}

}  // namespace tightfit::cpu

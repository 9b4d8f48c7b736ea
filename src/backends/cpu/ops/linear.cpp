#include <algorithm>

#include "backends/cpu/bf16/own_products.h"
#include "backends/cpu/integers/products.h"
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

bool is_bf16(const Operands& x) { return x.in[0].dtype == DType::bf16; }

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

size_t prepare_bf16(const Product& product, const Operands& x) {
  if (!is_bf16(x)) return 0;
  if (!has_own_bf16_products()) return x.gemm->prepare(product);
  if (product.kind == Product::Kind::weight_grad) return weight_grad_scratch_bytes(x.in[0], x.threads);
  return product_scratch_bytes(x.in[0].width, x.threads);
}

void multiply_bf16(const Product& product, const Operands& x, const float* bias = nullptr) {
  if (!has_own_bf16_products()) return x.gemm->multiply(product, x.in[0], x.in[1], bias, x.out[0], x.scratch);
  if (product.kind == Product::Kind::weight_grad)
    return add_weight_grad(x.in[0], x.in[1], x.out[0], x.scratch, x.threads);
  multiply({.left = x.in[0],
            .right = x.in[1],
            .right_is_transposed = product.kind != Product::Kind::input_grad,
            .bias = bias,
            .adds = product.adds && bias == nullptr,
            .result = x.out[0]},
           x.scratch, x.threads);
}

}  // namespace

size_t prepare(const op::Pack& op, const Operands& x) {
  if (is_quantised(op.to)) return 0;
  if (op.to != DType::bf16) fail("The CPU does not compute in {}.", name_of(op.to));
  return has_own_bf16_products() ? 0 : x.gemm->prepare_pack(x.in[0], op.layout);
}

void run(const op::Pack& op, const Operands& x) {
  if (is_quantised(op.to)) return quantise(x.in[0], {x.out[0], op.layout});
  if (has_own_bf16_products()) return copy(x.in[0], x.out[0]);
  x.gemm->pack(x.in[0], op.layout, x.out[0].data, x.scratch);
}

void run(const op::Quantise& op, const Operands& x) { quantise(x.in[0], {x.out[0], op.layout}); }

size_t prepare(const op::Linear& /*op*/, const Operands& x) { return prepare_bf16(forward(x), x); }

void run(const op::Linear& /*op*/, const Operands& x) {
  const Matrix& y = x.out[0];
  const float* bias = x.in.size() == 3 ? x.in[2].line<float>(0) : nullptr;
  if (is_bf16(x)) return multiply_bf16(forward(x), x, bias);
  if (!is_f32(x)) return multiply({x.in[0], Layout::left_lines}, {x.in[1], Layout::packed_for_forward}, bias, y);
  if (bias != nullptr) {
    parallel_ranges(y.height, task_lines(y), [&](int64_t first, int64_t count) {
      for (int64_t line = first; line < first + count; ++line) std::copy_n(bias, y.width, y.line<float>(line));
    });
  }
  sgemm('N', x.in[0], 'T', x.in[1], bias != nullptr, y);
}

size_t prepare(const op::LinearAdd& /*op*/, const Operands& x) { return prepare_bf16(forward_sum(x), x); }

void run(const op::LinearAdd& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('N', x.in[0], 'T', x.in[1], true, x.out[0]);
  } else if (is_bf16(x)) {
    multiply_bf16(forward_sum(x), x);
  } else {
    add_product({x.in[0], Layout::left_lines}, {x.in[1], Layout::packed_for_forward}, x.out[0]);
  }
}

size_t prepare(const op::LinearInputGrad& /*op*/, const Operands& x) { return prepare_bf16(input_grad(x), x); }

void run(const op::LinearInputGrad& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('N', x.in[0], 'N', x.in[1], x.in.size() == 3, x.out[0]);
  } else if (is_bf16(x)) {
    multiply_bf16(input_grad(x), x);
  } else {
    const Quantised dy(x.in[0], Layout::left_lines);
    const Quantised weight(x.in[1], Layout::packed_for_backward);
    x.in.size() == 3 ? add_product(dy, weight, x.out[0]) : multiply(dy, weight, nullptr, x.out[0]);
  }
}

size_t prepare(const op::LinearWeightGrad& /*op*/, const Operands& x) { return prepare_bf16(weight_grad(x), x); }

void run(const op::LinearWeightGrad& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('T', x.in[0], 'N', x.in[1], true, x.out[0]);
  } else if (is_bf16(x)) {
    multiply_bf16(weight_grad(x), x);
  } else {
    add_product({x.in[0], Layout::left_columns}, {x.in[1], Layout::right_columns}, x.out[0]);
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

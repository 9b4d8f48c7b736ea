#include <algorithm>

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

using Tile = kernel::WeightTile;

int64_t tiles_across(const Matrix& total) { return divide_up(total.width, Tile::kInputs); }
int64_t tiles_of(const Matrix& total) { return divide_up(total.height, Tile::kOutputs) * tiles_across(total); }

// oneDNN transposes dy for this product, and on a Zen 4 ran it 15 to 35% slower than the other two.
bool goes_by_tiles(const Operands& x) {
  return is_bf16(x) && x.out[0].width % Tile::kMultiple == 0 && x.out[0].height % Tile::kMultiple == 0 &&
         tiles_of(x.out[0]) >= x.threads && kernel::multiplies_pairs();
}

Matrix tile_scratch(const Operands& x) { return {x.scratch.data(), DType::f32, x.threads, Tile::kScratchFloats}; }

}  // namespace

size_t prepare(const op::Pack& op, const Operands& x) {
  if (is_quantised(op.to)) return 0;
  if (op.to != DType::bf16) fail("The CPU does not compute in {}.", name_of(op.to));
  return x.gemm->prepare_pack(x.in[0], op.layout);
}

void run(const op::Pack& op, const Operands& x) {
  if (is_quantised(op.to)) return quantise(x.in[0], {x.out[0], op.layout});
  x.gemm->pack(x.in[0], op.layout, x.out[0].data, x.scratch);
}

void run(const op::Quantise& op, const Operands& x) { quantise(x.in[0], {x.out[0], op.layout}); }

size_t prepare(const op::Linear& /*op*/, const Operands& x) { return is_bf16(x) ? x.gemm->prepare(forward(x)) : 0; }

void run(const op::Linear& /*op*/, const Operands& x) {
  const Matrix& y = x.out[0];
  const float* bias = x.in.size() == 3 ? x.in[2].line<float>(0) : nullptr;
  if (is_bf16(x)) return x.gemm->multiply(forward(x), x.in[0], x.in[1], bias, y, x.scratch);
  if (!is_f32(x)) return multiply({x.in[0], Layout::left_lines}, {x.in[1], Layout::packed_for_forward}, bias, y);
  if (bias != nullptr) {
    parallel_ranges(y.height, task_lines(y), [&](int64_t first, int64_t count) {
      for (int64_t line = first; line < first + count; ++line) std::copy_n(bias, y.width, y.line<float>(line));
    });
  }
  sgemm('N', x.in[0], 'T', x.in[1], bias != nullptr, y);
}

size_t prepare(const op::LinearAdd& /*op*/, const Operands& x) {
  return is_bf16(x) ? x.gemm->prepare(forward_sum(x)) : 0;
}

void run(const op::LinearAdd& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('N', x.in[0], 'T', x.in[1], true, x.out[0]);
  } else if (is_bf16(x)) {
    x.gemm->multiply(forward_sum(x), x.in[0], x.in[1], nullptr, x.out[0], x.scratch);
  } else {
    add_product({x.in[0], Layout::left_lines}, {x.in[1], Layout::packed_for_forward}, x.out[0]);
  }
}

size_t prepare(const op::LinearInputGrad& /*op*/, const Operands& x) {
  return is_bf16(x) ? x.gemm->prepare(input_grad(x)) : 0;
}

void run(const op::LinearInputGrad& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('N', x.in[0], 'N', x.in[1], x.in.size() == 3, x.out[0]);
  } else if (is_bf16(x)) {
    x.gemm->multiply(input_grad(x), x.in[0], x.in[1], nullptr, x.out[0], x.scratch);
  } else {
    const Quantised dy(x.in[0], Layout::left_lines);
    const Quantised weight(x.in[1], Layout::packed_for_backward);
    x.in.size() == 3 ? add_product(dy, weight, x.out[0]) : multiply(dy, weight, nullptr, x.out[0]);
  }
}

size_t prepare(const op::LinearWeightGrad& /*op*/, const Operands& x) {
  if (goes_by_tiles(x)) return tile_scratch(x).bytes();
  return is_bf16(x) ? x.gemm->prepare(weight_grad(x)) : 0;
}

void run(const op::LinearWeightGrad& /*op*/, const Operands& x) {
  if (is_f32(x)) {
    sgemm('T', x.in[0], 'N', x.in[1], true, x.out[0]);
  } else if (!is_bf16(x)) {
    add_product({x.in[0], Layout::left_columns}, {x.in[1], Layout::right_columns}, x.out[0]);
  } else if (goes_by_tiles(x)) {
    const int64_t across = tiles_across(x.out[0]);
    parallel_for(
        tiles_of(x.out[0]),
        [&](int64_t tile, int thread) {
          kernel::add_weight_grad({x.in[0], x.in[1], x.out[0], tile / across * Tile::kOutputs,
                                   tile % across * Tile::kInputs, tile_scratch(x).line<float>(thread)});
        },
        Tasks::uneven);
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

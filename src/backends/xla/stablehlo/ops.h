// Each op in StableHLO. Arithmetic is in f32, and a result is rounded to its output's type afterwards.
#pragma once

#include <vector>

#include "backends/xla/stablehlo/column_sums.h"
#include "backends/xla/stablehlo/lowering.h"
#include "backends/xla/stablehlo/tensor_ops.h"

namespace tightfit::stablehlo {

struct Operands {
  Function* function;
  Tensors in;
  std::vector<TensorType> out;
  Extent extent;  // of the first output
  Setting setting;
  ColumnSums* column_sums;
};

// [lines, rows]: whether each of the first `lines` lines of a tensor lies in each row's span.
Tensor lies_in(const Tensor& spans, int64_t lines);

// `total` plus the squares of all these tensors' elements.
Tensor plus_squares(const Tensor& total, const Tensors& tensors);

Tensors lower(const op::Zeros& op, const Operands& x);
Tensors lower(const op::Cast& op, const Operands& x);
Tensors lower(const op::Add& op, const Operands& x);
Tensors lower(const op::Scale& op, const Operands& x);
Tensors lower(const op::ScaleLines& op, const Operands& x);
Tensors lower(const op::Split& op, const Operands& x);
Tensors lower(const op::Join& op, const Operands& x);
Tensors lower(const op::Activate& op, const Operands& x);
Tensors lower(const op::ActivateGrad& op, const Operands& x);
Tensors lower(const op::Gate& op, const Operands& x);
Tensors lower(const op::GateGrad& op, const Operands& x);
Tensors lower(const op::DropoutKeys& op, const Operands& x);
Tensors lower(const op::Dropout& op, const Operands& x);
Tensors lower(const op::Gather& op, const Operands& x);
Tensors lower(const op::ScatterAdd& op, const Operands& x);
Tensors lower(const op::RowMean& op, const Operands& x);
Tensors lower(const op::RowMeanGrad& op, const Operands& x);
Tensors lower(const op::Pack& op, const Operands& x);
Tensors lower(const op::Quantise& op, const Operands& x);
Tensors lower(const op::Linear& op, const Operands& x);
Tensors lower(const op::LinearAdd& op, const Operands& x);
Tensors lower(const op::LinearInputGrad& op, const Operands& x);
Tensors lower(const op::FourBitLinear& op, const Operands& x);
Tensors lower(const op::FourBitInputGrad& op, const Operands& x);
Tensors lower(const op::LinearWeightGrad& op, const Operands& x);
Tensors lower(const op::BiasGrad& op, const Operands& x);
Tensors lower(const op::LayerNorm& op, const Operands& x);
Tensors lower(const op::LayerNormGrad& op, const Operands& x);
Tensors lower(const op::RmsNorm& op, const Operands& x);
Tensors lower(const op::RmsNormGrad& op, const Operands& x);
Tensors lower(const op::Angles& op, const Operands& x);
Tensors lower(const op::Rotate& op, const Operands& x);
Tensors lower(const op::Attention& op, const Operands& x);
Tensors lower(const op::AttentionGrad& op, const Operands& x);
Tensors lower(const op::WordLoss& op, const Operands& x);
Tensors lower(const op::WordLossGrad& op, const Operands& x);
Tensors lower(const op::Loss& op, const Operands& x);
Tensors lower(const op::RoundStochastically& op, const Operands& x);
Tensors lower(const op::SquaredNorm& op, const Operands& x);
Tensors lower(const op::AdamW& op, const Operands& x);
Tensors lower(const op::Lamb& op, const Operands& x);
Tensors lower(const op::LambNorms& op, const Operands& x);
Tensors lower(const op::MovingAverage& op, const Operands& x);
Tensors lower(const op::AllReduce& op, const Operands& x);
Tensors lower(const op::ReduceScatter& op, const Operands& x);
Tensors lower(const op::AllGather& op, const Operands& x);
Tensors lower(const op::OwnShard& op, const Operands& x);

}  // namespace tightfit::stablehlo

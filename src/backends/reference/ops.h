// Each op's definition, as plainly as it can be written. An output starts as zeros, or as the input that it updates.
#pragma once

#include "backends/reference/tensor.h"
#include "graph/op.h"

namespace tightfit::reference {

// 0 for a dropped element, else 1 / (1 - rate).
double dropout_factor(const Tensor& keys, int64_t line, int64_t element, float rate);

void run(const op::Zeros& op, const Tensors& in, Tensors& out);
void run(const op::Cast& op, const Tensors& in, Tensors& out);
void run(const op::Add& op, const Tensors& in, Tensors& out);
void run(const op::Scale& op, const Tensors& in, Tensors& out);
void run(const op::ScaleLines& op, const Tensors& in, Tensors& out);
void run(const op::Split& op, const Tensors& in, Tensors& out);
void run(const op::Join& op, const Tensors& in, Tensors& out);
void run(const op::Activate& op, const Tensors& in, Tensors& out);
void run(const op::ActivateGrad& op, const Tensors& in, Tensors& out);
void run(const op::Gate& op, const Tensors& in, Tensors& out);
void run(const op::GateGrad& op, const Tensors& in, Tensors& out);
void run(const op::DropoutKeys& op, const Tensors& in, Tensors& out);
void run(const op::Dropout& op, const Tensors& in, Tensors& out);
void run(const op::Gather& op, const Tensors& in, Tensors& out);
void run(const op::ScatterAdd& op, const Tensors& in, Tensors& out);
void run(const op::RowMean& op, const Tensors& in, Tensors& out);
void run(const op::RowMeanGrad& op, const Tensors& in, Tensors& out);
void run(const op::Pack& op, const Tensors& in, Tensors& out);
void run(const op::Quantise& op, const Tensors& in, Tensors& out);
void run(const op::Linear& op, const Tensors& in, Tensors& out);
void run(const op::LinearAdd& op, const Tensors& in, Tensors& out);
void run(const op::LinearInputGrad& op, const Tensors& in, Tensors& out);
void run(const op::FourBitLinear& op, const Tensors& in, Tensors& out);
void run(const op::FourBitInputGrad& op, const Tensors& in, Tensors& out);
void run(const op::LinearWeightGrad& op, const Tensors& in, Tensors& out);
void run(const op::BiasGrad& op, const Tensors& in, Tensors& out);
void run(const op::LayerNorm& op, const Tensors& in, Tensors& out);
void run(const op::LayerNormGrad& op, const Tensors& in, Tensors& out);
void run(const op::RmsNorm& op, const Tensors& in, Tensors& out);
void run(const op::RmsNormGrad& op, const Tensors& in, Tensors& out);
void run(const op::Angles& op, const Tensors& in, Tensors& out);
void run(const op::Rotate& op, const Tensors& in, Tensors& out);
void run(const op::Attention& op, const Tensors& in, Tensors& out);
void run(const op::AttentionGrad& op, const Tensors& in, Tensors& out);
void run(const op::WordLoss& op, const Tensors& in, Tensors& out);
void run(const op::WordLossGrad& op, const Tensors& in, Tensors& out);
void run(const op::Loss& op, const Tensors& in, Tensors& out);
void run(const op::RoundStochastically& op, const Tensors& in, Tensors& out);
void run(const op::SquaredNorm& op, const Tensors& in, Tensors& out);
void run(const op::AdamW& op, const Tensors& in, Tensors& out);
void run(const op::Lamb& op, const Tensors& in, Tensors& out);
void run(const op::LambNorms& op, const Tensors& in, Tensors& out);
void run(const op::MovingAverage& op, const Tensors& in, Tensors& out);
void run(const op::AllReduce& op, const Tensors& in, Tensors& out);
void run(const op::ReduceScatter& op, const Tensors& in, Tensors& out);
void run(const op::AllGather& op, const Tensors& in, Tensors& out);
void run(const op::OwnShard& op, const Tensors& in, Tensors& out);

}  // namespace tightfit::reference

// How each op is shared out among the threads. An output that updates an input already holds that input's values.
#pragma once

#include <cstddef>
#include <span>

#include "backends/cpu/bf16/packed_gemm.h"
#include "backends/cpu/kernels/matrix.h"
#include "graph/op.h"

namespace tightfit::cpu {

class Transfers;

struct Operands {
  std::span<const Matrix> in;
  std::span<const Matrix> out;
  std::span<std::byte> scratch;
  PackedGemm* gemm;
  int threads;
  int64_t longest_row;
  Transfers* transfers;  // null for a process that is alone
};

void run(const op::Zeros& op, const Operands& x);
void run(const op::Cast& op, const Operands& x);
void run(const op::Add& op, const Operands& x);
void run(const op::Scale& op, const Operands& x);
void run(const op::ScaleLines& op, const Operands& x);
void run(const op::Split& op, const Operands& x);
void run(const op::Join& op, const Operands& x);
void run(const op::Activate& op, const Operands& x);
void run(const op::ActivateGrad& op, const Operands& x);
void run(const op::Gate& op, const Operands& x);
void run(const op::GateGrad& op, const Operands& x);
void run(const op::DropoutKeys& op, const Operands& x);
void run(const op::Dropout& op, const Operands& x);
void run(const op::Gather& op, const Operands& x);
void run(const op::ScatterAdd& op, const Operands& x);
void run(const op::RowMean& op, const Operands& x);
void run(const op::RowMeanGrad& op, const Operands& x);
void run(const op::Pack& op, const Operands& x);
void run(const op::Quantise& op, const Operands& x);
void run(const op::Linear& op, const Operands& x);
void run(const op::LinearAdd& op, const Operands& x);
void run(const op::LinearInputGrad& op, const Operands& x);
void run(const op::FourBitLinear& op, const Operands& x);
void run(const op::FourBitInputGrad& op, const Operands& x);
void run(const op::LinearWeightGrad& op, const Operands& x);
void run(const op::BiasGrad& op, const Operands& x);
void run(const op::LayerNorm& op, const Operands& x);
void run(const op::LayerNormGrad& op, const Operands& x);
void run(const op::RmsNorm& op, const Operands& x);
void run(const op::RmsNormGrad& op, const Operands& x);
void run(const op::Angles& op, const Operands& x);
void run(const op::Rotate& op, const Operands& x);
void run(const op::Attention& op, const Operands& x);
void run(const op::AttentionGrad& op, const Operands& x);
void run(const op::WordLoss& op, const Operands& x);
void run(const op::WordLossGrad& op, const Operands& x);
void run(const op::Loss& op, const Operands& x);
void run(const op::RoundStochastically& op, const Operands& x);
void run(const op::SquaredNorm& op, const Operands& x);
void run(const op::AdamW& op, const Operands& x);
void run(const op::Lamb& op, const Operands& x);
void run(const op::LambNorms& op, const Operands& x);
void run(const op::MovingAverage& op, const Operands& x);
void run(const op::AllReduce& op, const Operands& x);
void run(const op::ReduceScatter& op, const Operands& x);
void run(const op::AllGather& op, const Operands& x);
void run(const op::OwnShard& op, const Operands& x);

// Readies an op for operands of these sizes, which have no data, and gives the scratch bytes that it will need.
template <class Kind>
size_t prepare(const Kind& /*op*/, const Operands& /*x*/) {
  return 0;
}
size_t prepare(const op::Pack& op, const Operands& x);
size_t prepare(const op::Linear& op, const Operands& x);
size_t prepare(const op::LinearAdd& op, const Operands& x);
size_t prepare(const op::LinearInputGrad& op, const Operands& x);
size_t prepare(const op::FourBitLinear& op, const Operands& x);
size_t prepare(const op::FourBitInputGrad& op, const Operands& x);
size_t prepare(const op::LinearWeightGrad& op, const Operands& x);
size_t prepare(const op::BiasGrad& op, const Operands& x);
size_t prepare(const op::LayerNormGrad& op, const Operands& x);
size_t prepare(const op::RmsNormGrad& op, const Operands& x);
size_t prepare(const op::Attention& op, const Operands& x);
size_t prepare(const op::AttentionGrad& op, const Operands& x);
size_t prepare(const op::WordLoss& op, const Operands& x);
size_t prepare(const op::WordLossGrad& op, const Operands& x);
size_t prepare(const op::SquaredNorm& op, const Operands& x);
size_t prepare(const op::LambNorms& op, const Operands& x);

// Of the products of queries, keys and values, for these rows. Any op but attention and its derivative has none.
double attention_flops(const Op& op, const Operands& x);

}  // namespace tightfit::cpu

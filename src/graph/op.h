#pragma once

#include <variant>

#include "graph/ops/attention.h"
#include "graph/ops/collective.h"
#include "graph/ops/columns.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/linear.h"
#include "graph/ops/loss.h"
#include "graph/ops/norm.h"
#include "graph/ops/rotary.h"
#include "graph/ops/rows.h"
#include "graph/ops/update.h"

namespace tightfit {

// Back ends visit this, so one that lacks an op does not compile.
using Op = std::variant<op::Zeros, op::Cast, op::Add, op::Scale, op::ScaleLines, op::Split, op::Join, op::Activate,
                        op::ActivateGrad, op::Gate, op::GateGrad, op::DropoutKeys, op::Dropout, op::Gather,
                        op::ScatterAdd, op::RowMean, op::RowMeanGrad, op::Pack, op::Quantise, op::Linear, op::LinearAdd,
                        op::LinearInputGrad, op::FourBitLinear, op::FourBitInputGrad, op::LinearWeightGrad,
                        op::BiasGrad, op::LayerNorm, op::LayerNormGrad, op::RmsNorm, op::RmsNormGrad, op::Angles,
                        op::Rotate, op::Attention, op::AttentionGrad, op::WordLoss, op::WordLossGrad, op::Loss,
                        op::RoundStochastically, op::SquaredNorm, op::AdamW, op::Lamb, op::LambNorms, op::MovingAverage,
                        op::AllReduce, op::ReduceScatter, op::AllGather, op::OwnShard>;

}  // namespace tightfit

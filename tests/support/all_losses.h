#pragma once

#include <array>

#include "graph/ops/loss.h"

namespace tightfit {

// Those of a classifier.
inline constexpr std::array kAllLosses = {
    LossKind::binary_cross_entropy, LossKind::cross_entropy,  LossKind::squared_error, LossKind::binary_focal,
    LossKind::softmax_focal,        LossKind::absolute_error, LossKind::huber};

}  // namespace tightfit

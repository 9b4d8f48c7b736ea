// Standardises a regression's targets by their spread, so that the labels' own unit does not matter.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/dtype.h"
#include "data/tokens/dataset.h"

namespace tightfit {

struct Moments {
  double mean = 0;
  double deviation = 0;
};

// Returns each target's weighted mean and deviation over `rows`, after any transform and without missing labels.
std::vector<Moments> moments_of(const Dataset& data, std::span<const uint32_t> rows);

// A label is `shift + unit * z`, where z is what the loss sees.
struct LabelScale {
  float shift = 0;
  float unit = 1;

  // In 16 bits, an output layer in the labels' own unit may overflow, and its bias may lose the digits that matter.
  bool survives_in(DType dtype) const;
  float standardized(float label) const { return (label - shift) / unit; }
  float restored(float z) const { return shift + unit * z; }
};

LabelScale scale_for(Moments moments, Standardizing standardizing);

}  // namespace tightfit

#pragma once

#include <cstdint>

namespace tightfit {

enum class Decay : uint8_t { linear, cosine, constant };

// Transformers' schedules: a linear warm-up from 0, then the decay.
struct RateSchedule {
  double peak = 0;
  int64_t warmup_steps = 0;
  int64_t total_steps = 1;
  Decay decay = Decay::linear;

  // `step` counts from 0.
  double at(int64_t step) const { return peak * factor(step); }
  // The rate as a share of the peak.
  double factor(int64_t step) const;
};

}  // namespace tightfit

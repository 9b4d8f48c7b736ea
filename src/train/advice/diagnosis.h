// Tells apart the ways in which a run can fail to give a good model.
#pragma once

#include <cstdint>
#include <optional>

#include "train/advice/curves.h"

namespace tightfit {

// Compares a fold's training with what the defaults would have given it.
struct Effort {
  double rate = 1;   // its learning rate, over the default one
  double steps = 1;  // likewise

  bool is_too_fast() const { return rate >= 3; }
  // The weights have hardly moved, so they cannot have collapsed.
  bool is_slight() const { return rate * steps < 0.3 && !is_too_fast(); }
};

struct HeldOutEvidence {
  int64_t rows = 0;

  size_t outputs = 1;
  double last_loss = 0;  // of the last weights, which need not be the kept ones
  double constant_loss = 0;
  bool model_has_signal = false;  // its predictions are clearly better than chance
  bool baseline_has_signal = false;
  bool is_behind_baseline = false;  // by --metric
  bool score_has_fallen = false;    // the kept weights score less than those with the least loss did
};

struct Evidence {
  Curves curves;
  Effort effort;
  bool has_collapsed = false;
  bool is_fragile = false;  // the model is of a kind that may collapse at the rate that it had
  std::optional<HeldOutEvidence> held_out;
};

enum class Diagnosis : uint8_t { healthy, undertrained, diverged, overfitted, no_signal };

Diagnosis diagnose(const Evidence& evidence);

}  // namespace tightfit

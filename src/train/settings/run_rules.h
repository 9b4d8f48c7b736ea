// A run goes on under the rules with which it began, so that resuming it changes neither its rows nor its loss.
#pragma once

#include <cstdint>

#include "base/json.h"
#include "tightfit/options.h"

namespace tightfit {

// Under the rules of format 1, numbers name classes by their values, equal rows may be split, nothing is standardised
// or taken from a first stage, and the digest of the model is of a sample.
inline constexpr int64_t kFirstRules = 1;
inline constexpr int64_t kRules = 2;

struct RunRules {
  int64_t number = kRules;
  // As the record of a run under the first rules has them.
  Json options;
  Json contents;

  bool are_first() const { return number == kFirstRules; }
};

// Gives every rank those of rank 0, which alone reads the run's folder.
RunRules shared_rules(const RunRules& own);

// Fills in what such a run worked out for itself, where today's defaults might differ.
void follow_rules(TrainOptions& options, const RunRules& rules);

}  // namespace tightfit

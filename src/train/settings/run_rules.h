// Keeps a resumed run under the rules of the version that began it, so that neither its rows nor its loss changes.
#pragma once

#include <cstdint>
#include <optional>

#include "base/json.h"
#include "data/tokens/prompting.h"
#include "tightfit/options.h"

namespace tightfit {

// Under the rules of format 1, numbers name classes by their values, equal rows may be split, nothing is standardised
// or taken from a first stage, and the digest of the model is of a sample.
inline constexpr int64_t kFirstRules = 1;
// Before these rules, a run without --lr had a fixed rate, and otherwise the defaults of a run with one.
inline constexpr int64_t kRulesOfChosenDefaults = 3;
// Before these rules, a filled template was tokenised and cut as one text.
inline constexpr int64_t kRulesOfFields = 4;
inline constexpr int64_t kRules = kRulesOfFields;

struct RunRules {
  int64_t number = kRules;
  // Under earlier rules, these two hold the options and the digests of the run's record.
  Json options;
  Json contents;
  std::optional<ChatFrame> chat;  // as the run began with it, since a template may write today's date

  bool are_first() const { return number == kFirstRules; }
};

// Gives every rank the rules of rank 0, which alone reads the run's folder.
RunRules shared_rules(const RunRules& own);

// Fills in what a run under earlier rules worked out for itself, where the current defaults might differ.
void follow_rules(TrainOptions& options, const RunRules& rules);

}  // namespace tightfit

// Tunes thresholds or cut points on held-out predictions, and judges on other rows whether that helps.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "metrics/decisions.h"
#include "tasks/task.h"

namespace tightfit {

// Whether `can_tune_decisions` holds, and the rows' labels allow it too.
bool can_tune(const ScoredRows& set, std::string_view metric);

// Fits all the rows of the set, which each have a label.
Decisions fit_decisions(const ScoredRows& set, std::string_view metric);
double score_of_decisions(const Task& task, const ScoredRows& set, const Decisions& decisions,
                          const std::string& metric);
// Adds that score to `metrics` as "tuned_" and the metric's name, if the run has tuned its decisions.
void add_tuned_score(const Task& task, const ScoredRows& set, const std::optional<DecisionResult>& tuned,
                     Metrics& metrics);

// Gives the logits of all the rows from a blend that was fitted without one part of them, or with none left out.
using LogitsWithout = std::function<Outputs(std::optional<uint8_t> part)>;

// `keys` are from `keys_of`. Without `logits_without`, the set's own logits serve. Returns nothing if nothing can be
// tuned.
std::optional<DecisionResult> tune_decisions(const Task& task, const ScoredRows& set, std::span<const uint64_t> keys,
                                             const std::string& metric, const LogitsWithout& logits_without = {});

// Says what was decided, and why.
std::string tuning_in_words(const DecisionResult& result, const LabelScheme& labels);

}  // namespace tightfit

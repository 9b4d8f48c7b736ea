// Loads the predictions that several runs have stored for one table, and checks that they are of the same rows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/observer.h"
#include "metrics/scored_rows.h"
#include "tuning/stored_predictions.h"

namespace tightfit {

struct CommonTable {
  // Returns nothing unless every run has predicted such a table. Refuses runs whose task, rows or labels differ.
  static std::optional<CommonTable> of(std::span<const std::string> runs, Predicted which, Observer& observer);

  ScoredRows with(const Outputs& own) const { return {first.targets, rows, own}; }

  StoredPredictions first;  // without its logits; a row that any run leaves unscored is unscored here
  std::vector<uint32_t> rows;
  std::vector<Outputs> logits;  // of each run
};

}  // namespace tightfit

// Saves and loads a run's predictions for one table, with all that a blend needs of its rows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/tokens/dataset.h"
#include "metrics/outputs.h"
#include "run_folder/run_folder.h"

namespace tightfit {

// These are the rows that a table of predictions has, with the logits of the mean of the folds.
struct PredictedRows {
  const Dataset& table;
  std::span<const uint32_t> rows;
  const Outputs& logits;
  std::span<const int32_t> folds;           // of each row of the table; empty unless it is the one that has folds
  const StringList* samples_ids = nullptr;  // see `SubmittedTable`
};

void store_predictions(const Path& file, const PredictedRows& predicted);

struct StoredPredictions {
  static StoredPredictions read(const Path& file);

  std::string reading;  // runs that have the same give a row the same key
  std::string id_name;
  StringList ids;
  std::optional<StringList> samples_ids;
  std::vector<uint64_t> keys;
  bool has_groups = false;     // which the parts in the keys then follow
  std::vector<int32_t> folds;  // empty without folds
  std::vector<bool> unscored;
  Targets targets;  // of no rows if the table has no labels
  Outputs logits;
};

}  // namespace tightfit

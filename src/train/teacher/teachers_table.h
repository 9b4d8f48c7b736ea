// Reads a student's table as one run of its teacher would: by that run's columns and with its tokenizer.
#pragma once

#include <optional>
#include <vector>

#include "base/observer.h"
#include "data/tokens/dataset.h"
#include "predict/ensemble.h"

namespace tightfit {

struct TeachersTable {
  // Refuses a table that cannot be read twice, and a run that cannot say which of the rows it has trained on.
  TeachersTable(const Ensemble::Run& run, const Dataset& table, int threads, Observer& observer);

  // Whether the model of this fold of the run has trained on the row.
  bool was_taught(int32_t fold, size_t row) const;

  std::optional<Dataset> rows;  // a table of token ids is read as it is, and has none
  std::vector<int32_t> states;  // as `SeenRows` defines them
  bool is_by_fold = false;
  bool is_a_copy = false;
};

}  // namespace tightfit

// Reads a student's table as one run of its teacher would: by that run's columns and with its tokenizer.
#pragma once

#include <optional>
#include <vector>

#include "base/observer.h"
#include "data/tokens/dataset.h"
#include "predict/ensemble.h"
#include "train/tables/seen_rows.h"

namespace tightfit {

struct TeachersTable {
  // Refuses a table that cannot be read twice, and a run that cannot say which of the rows it has trained on.
  TeachersTable(const Ensemble::Run& run, const Dataset& table, std::optional<int64_t> pad_id, int threads,
                Observer& observer);

  // Whether the model of this fold of the run has trained on the row.
  bool was_taught(int32_t fold, size_t row) const;

  Dataset rows;
  SeenRows seen;
  std::vector<int32_t> states;  // as `SeenRows` defines them
};

}  // namespace tightfit

// Lists the held-out rows that the model got most wrong.
#pragma once

#include <chrono>
#include <string>

#include "metrics/scored_rows.h"
#include "train/tables/training_data.h"

namespace tightfit {

// A table of the rows with the highest loss. `read_at` is when `data` had been read.
std::string worst_rows_table(const ScoredRows& set, const TrainingData& data,
                             std::chrono::system_clock::time_point read_at);

}  // namespace tightfit

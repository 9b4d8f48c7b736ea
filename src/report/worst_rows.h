#pragma once

#include <chrono>
#include <string>

#include "report/held_out_rows.h"
#include "train/job/training_data.h"

namespace tightfit {

// A table of the rows with the highest loss. `read_at` is when `data` had been read.
std::string worst_rows_table(const HeldOutRows& set, const TrainingData& data,
                             std::chrono::system_clock::time_point read_at);

}  // namespace tightfit

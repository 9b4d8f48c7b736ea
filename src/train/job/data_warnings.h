#pragma once

#include <string>
#include <vector>

#include "train/job/training_data.h"

namespace tightfit {

// What in the tables is likely to spoil the run or flatter its score. Each is a sentence or two, with the remedy on a
// second line.
std::vector<std::string> data_warnings(const TrainOptions& options, const TrainingData& data);
// The most memory that it takes.
size_t bytes_to_find_warnings(const TrainingData& data);

}  // namespace tightfit

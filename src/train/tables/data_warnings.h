// Finds what in the tables is likely to spoil the run or flatter its score.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "train/tables/training_data.h"

namespace tightfit {

// Each warning is a sentence or two, with the remedy on a second line.
std::vector<std::string> data_warnings(const TrainingData& data, int64_t max_length);
// Returns the peak memory of finding the warnings.
size_t bytes_to_find_warnings(const TrainingData& data);

}  // namespace tightfit

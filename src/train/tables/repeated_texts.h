// Finds held-out rows whose tokens also occur in training. They would flatter the score, so they are not scored.
#pragma once

#include <string>
#include <vector>

#include "train/tables/training_data.h"

namespace tightfit {

// Such rows come from --valid, --test, and folds that are the user's own. Gives a warning for each table whose repeats
// have to stay in the score, as when it is the training table itself.
std::vector<std::string> leave_repeats_unscored(const DataJob& job, TrainingData& data);

// Returns the peak memory of `leave_repeats_unscored`.
size_t bytes_to_find_repeats(const TrainingData& data);

}  // namespace tightfit

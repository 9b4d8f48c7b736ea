// The part that each row of --train plays: its weight, and the fold that holds it out.
#pragma once

#include <vector>

#include "train/job/training_data.h"

namespace tightfit {

// Those of --weight, --group and --fold-column that were given.
std::vector<OtherColumn> role_columns(const TrainOptions& options);

// Fills in the weights and the folds, and drops those columns' text. `data.train` has its targets, from `labels`.
void assign_roles(const DataJob& job, const LabelSpool& labels, TrainingData& data);
// The same for rows without labels, which are held out at random.
void split_unlabelled(const DataJob& job, TrainingData& data);

}  // namespace tightfit

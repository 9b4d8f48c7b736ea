// Gives each row of --train its weight, and the fold that holds it out.
#pragma once

#include "data/labels/label_spool.h"
#include "train/tables/training_data.h"

namespace tightfit {

// Fills in the weights and the folds, and drops those columns' text. `data.train` has its targets, from `labels`.
void assign_roles(const DataJob& job, const LabelSpool& labels, TrainingData& data);
// Fills in the folds for rows without labels, which are held out at random.
void split_unlabelled(const DataJob& job, TrainingData& data);

}  // namespace tightfit

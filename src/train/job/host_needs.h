// Adds up what training holds in the host's memory beside its plan. Each buffer's owner gives its bound.
#pragma once

#include "base/files.h"
#include "plan/plan.h"
#include "plan/recipe.h"
#include "train/tables/training_data.h"

namespace tightfit {

// `learning_bytes` is what it took to learn a tokenizer, before the tables were read.
HostNeeds needs_of_training(const TrainingData& data, const Workload& workload, const Path& tokenizer_folder,
                            int threads, size_t learning_bytes);

}  // namespace tightfit

// What training holds on the host beside its plan.
#pragma once

#include "plan/plan.h"
#include "train/job/training_data.h"

namespace tightfit {

HostNeeds needs_of_training(const TrainingData& data, const Workload& workload, const Path& tokenizer_folder,
                            int threads);

// Work that ends before the tables are read.
void add_earlier_phase(MemoryItem phase, HostNeeds& needs);

}  // namespace tightfit

// Fills in the options that the user left to the model, the machine or an earlier run.
#pragma once

#include <string>

#include "learner/compute.h"
#include "model_files/model_folder.h"
#include "tightfit/options.h"
#include "train/settings/hyperparameters.h"
#include "train/settings/run_rules.h"

namespace tightfit {

// Refuses options that contradict each other. What depends on the table, such as the task and the
// hyperparameters, is still left unset.
TrainOptions with_defaults(TrainOptions options, const RunRules& rules, const ModelFolder& folder,
                           const Compute& compute);

// Takes the advised values, or the plain ones if the user has given --lr, and returns those that it filled in as flags.
std::string fill_in_hyperparameters(TrainOptions& options, const Hyperparameters& advised);

// Refuses --sample-submission or --submit without what it needs. It reads no file.
void check_submission_flags(const TrainOptions& options);

}  // namespace tightfit

#pragma once

#include "learner/compute.h"
#include "learner/learner_options.h"
#include "model_files/model_folder.h"
#include "tightfit/options.h"

namespace tightfit {

struct LabelScheme;

// All that follows from the options, which have their defaults filled in. What follows from the rows is left unset.
LearnerOptions learner_options(const TrainOptions& options, const LabelScheme& labels, const Compute& compute);

}  // namespace tightfit

#pragma once

#include "tightfit/options.h"
#include "train/compute.h"
#include "train/learner_options.h"
#include "train/model_folder.h"

namespace tightfit {

struct LabelScheme;

// All that follows from the options, which have their defaults filled in. What follows from the rows is left unset.
LearnerOptions learner_options(const TrainOptions& options, const LabelScheme& labels, const Compute& compute);

}  // namespace tightfit

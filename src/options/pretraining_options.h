// `pretrain` has the options of `train`, less those of labels and classifiers, and two of its own.
#pragma once

#include "tightfit/option_table.h"

namespace tightfit {

void adapt_to_pretraining(OptionTable& table, Pretraining& options);

// Refuses an option that is set, and is only the other job's.
void refuse_options_of_the_other_job(TrainOptions options);

}  // namespace tightfit

// Derives the options of `pretrain` from those of `train`: it drops those of labels and classifiers, and adds two.
#pragma once

#include "tightfit/option_table.h"

namespace tightfit {

void adapt_to_pretraining(OptionTable& table, Pretraining& options);

// Refuses an option that is set, if only the other of the two commands has it.
void refuse_options_of_the_other_job(TrainOptions options);

}  // namespace tightfit

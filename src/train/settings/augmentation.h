// Checks --augment, --swap-classes and the flags of distillation against the other options and the labels.
#pragma once

#include "data/labels/label_scheme.h"
#include "tightfit/options.h"

namespace tightfit {

// This needs no table.
void check_augmentation_flags(const TrainOptions& options);
// Refuses what does not suit the labels, and fills in the defaults of distillation.
void resolve_augmentation(TrainOptions& options, const LabelScheme& labels);

}  // namespace tightfit

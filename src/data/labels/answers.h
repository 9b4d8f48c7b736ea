// Finds out how the labels of a multiple-choice table name the right choice.
#pragma once

#include "data/labels/label_scheme.h"
#include "data/labels/label_spool.h"
#include "data/labels/task_inference.h"

namespace tightfit {

// An answer is the name of its column, a letter, or a number from 0 or from 1. Refuses numbers that may be either.
LabelScheme scheme_of_choices(const LabelSpool& labels, const LabelHints& hints);

}  // namespace tightfit

// Shows which classes a binary or multiclass model mistakes for which.
#pragma once

#include <string>

#include "metrics/scored_rows.h"

namespace tightfit {

// Draws the confusion matrix. If there are many classes, it names those with the most mistakes and pools the others.
std::string confusion_card(const ScoredRows& set);
// Lists each class's precision and recall, the weakest first.
std::string class_table(const ScoredRows& set);

}  // namespace tightfit

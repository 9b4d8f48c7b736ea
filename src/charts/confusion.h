// Which classes are taken for which, in a binary or multiclass task.
#pragma once

#include <string>

#include "metrics/scored_rows.h"

namespace tightfit {

// Of many classes, it names those with the most mistakes and pools the others.
std::string confusion_card(const ScoredRows& set);
// Each class's precision and recall, the weakest first.
std::string class_table(const ScoredRows& set);

}  // namespace tightfit

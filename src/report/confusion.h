// Which classes are taken for which, in a binary or multiclass task.
#pragma once

#include <string>

#include "report/held_out_rows.h"

namespace tightfit {

// Of many classes, it names those with the most mistakes and pools the others.
std::string confusion_card(const HeldOutRows& set);
// Each class's precision and recall, the weakest first.
std::string class_table(const HeldOutRows& set);

}  // namespace tightfit

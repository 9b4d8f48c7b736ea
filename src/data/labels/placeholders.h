// Data sets write -1 or -100 where a row has no label. Read as a class or an amount, that would spoil a model.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "data/labels/label_spool.h"

namespace tightfit {

bool is_placeholder(std::string_view cell);

// Whether --missing-label is `none`, which says that they are classes.
bool keeps_placeholders(std::span<const std::string> missing);

// Refuses such values among class numbers, unless -1 is common enough there to be a class, as in -1, 0 and 1.
// Unless the labels `are_classes`, numbers that look like amounts pass.
void refuse_placeholders(const LabelSpool& labels, bool are_classes);

}  // namespace tightfit

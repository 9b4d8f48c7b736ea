// Detects values such as -1 or -100 that data sets write for "no label", and that would spoil a model as labels.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "data/labels/label_spool.h"

namespace tightfit {

bool is_placeholder(std::string_view cell);

// Returns whether --missing-label is `none`, which says that such values are classes.
bool keeps_placeholders(std::span<const std::string> missing);

// Refuses such values among class numbers, unless -1 is common enough there to be a class, as in -1, 0 and 1. If
// `are_classes` is false, numbers that look like amounts are accepted.
void refuse_placeholders(const LabelSpool& labels, bool are_classes);

}  // namespace tightfit

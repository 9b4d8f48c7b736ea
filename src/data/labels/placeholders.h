// Data sets write -1 or -100 where a row has no label. Read as a class or an amount, that would spoil a model.
#pragma once

#include <string_view>

#include "data/labels/label_spool.h"

namespace tightfit {

bool is_placeholder(std::string_view cell);

// Refuses such values among class numbers, unless -1 is common enough there to be a class, as in -1, 0 and 1.
void refuse_placeholders(const LabelSpool& labels);

}  // namespace tightfit

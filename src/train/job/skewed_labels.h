#pragma once

#include <string>

#include "data/labels/targets.h"

namespace tightfit {

// A warning for a regression whose labels have a long tail that --label-transform would draw in, or "".
std::string on_skewed_labels(const Targets& targets);

}  // namespace tightfit

// Warns of classes or labels that some fold never trains on, or never holds out.
#pragma once

#include <string>
#include <vector>

#include "tasks/task.h"

namespace tightfit {

std::vector<std::string> warnings_of_missing_classes(const SplitTargets& data);

}  // namespace tightfit

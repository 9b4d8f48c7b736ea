#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/label_spool.h"
#include "data/task.h"

namespace tightfit {

struct InferredTask {
  LabelScheme scheme;
  std::string note;  // another reading that the user may have meant, or ""
};

// Finds the classes, and the task unless it is given, from the labels' values and never from their spelling.
// `positive` names a binary task's positive class, or is empty for the later one in sorted order. A transform makes
// amounts of any numbers but 0 and 1.
InferredTask infer_task(const LabelSpool& labels, std::optional<Task> task, std::string_view positive,
                        LabelTransform transform = LabelTransform::none);

}  // namespace tightfit

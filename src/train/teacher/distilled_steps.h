// Adds a teacher's logits to the examples of each step.
#pragma once

#include <memory>

#include "graph/ops/loss.h"
#include "metrics/outputs.h"
#include "tasks/step_source.h"
#include "train/settings/settings.h"

namespace tightfit {

// `logits` has a row for each row of the table, and must outlive the result. Where a label is missing, the teacher has
// the whole of its loss.
std::unique_ptr<StepSource> distilled(std::unique_ptr<StepSource> steps, const Outputs& logits,
                                      const TeacherSettings& settings, LossKind loss);

}  // namespace tightfit

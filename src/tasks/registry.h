// Makes the `Task` of a job.
#pragma once

#include <memory>

#include "data/labels/label_scheme.h"
#include "data/tokens/masking.h"
#include "tasks/task.h"

namespace tightfit {

// Returns the task that `labels.task` names.
std::shared_ptr<const Task> task_for(const LabelScheme& labels);

// Each of these is defined in a file of its own name.
std::shared_ptr<const Task> binary_task(const LabelScheme& labels);
std::shared_ptr<const Task> multiclass_task(const LabelScheme& labels);
std::shared_ptr<const Task> multilabel_task(const LabelScheme& labels);
std::shared_ptr<const Task> regression_task(const LabelScheme& labels);
std::shared_ptr<const Task> tagging_task(const LabelScheme& labels);
std::shared_ptr<const Task> choice_task(const LabelScheme& labels);
std::shared_ptr<const Task> ranking_task(const LabelScheme& labels);
// These two have no labels, so a command asks for them by name.
std::shared_ptr<const Task> masked_lm_task(Masking masking);
std::shared_ptr<const Task> embedding_task(Embedding embedding);

}  // namespace tightfit

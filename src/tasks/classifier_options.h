// The options that choose the classifier and its loss, checked against the model and the task.
#pragma once

#include "data/labels/task.h"
#include "data/tokens/dataset.h"
#include "graph/ops/loss.h"
#include "models/architecture.h"
#include "tightfit/options.h"

namespace tightfit {

// Both are the model's own by default.
void resolve_pooling(TrainOptions& options, const Architecture& model);
void resolve_head(TrainOptions& options, const Architecture& model);
// Of options that have been through those two.
Classifier classifier_of(const TrainOptions& options);

Standardizing standardizing_of(const TrainOptions& options, Task task, const Architecture& model);
// Refuses labels that lie too far from 0, beside their spread, for an output layer that has no bias.
void require_a_bias_where_needed(const Dataset& train);

// Refuses a loss, a smoothing or class weights that do not suit the task.
LossKind loss_of(const TrainOptions& options, Task task);
void resolve_loss(TrainOptions& options, Task task);

}  // namespace tightfit

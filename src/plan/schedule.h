#pragma once

#include "graph/model.h"
#include "optim/optimizer.h"
#include "plan/recipe.h"
#include "runtime/program.h"

namespace tightfit {

// `batch` adds one micro-batch's loss to `Port::loss` and its gradients to the state. `update` adds the gradients'
// squared norm to `Port::squared_norm`, sums both ports over the devices, and takes one step. The host zeroes both
// before a step.
Program training_program(const Model& model, LossKind loss, const OptimizerOptions& optimizer, const Recipe& recipe,
                         const Capacity& capacity);

// `batch` leaves one micro-batch's results in `Port::logits`.
Program prediction_program(const Model& model, const Recipe& recipe, const Capacity& capacity);

// Makes it read the packed weights that the training program of the same recipe keeps.
void borrow_packed_weights(Program& prediction);

}  // namespace tightfit

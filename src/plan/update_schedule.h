#pragma once

#include "optim/optimizer.h"
#include "plan/recipe.h"
#include "runtime/program.h"

namespace tightfit {

// Adds the calls of `Phase::update`, a stage's parameters at a time.
void schedule_update(ProgramBuilder& builder, const Model& model, const OptimizerOptions& optimizer,
                     const Recipe& recipe);
// Follows the stage's backward pass, and sums over the devices those gradients that no earlier stage adds to.
void schedule_early_sums(ProgramBuilder& builder, const Model& model, const Recipe& recipe, size_t stage);

}  // namespace tightfit

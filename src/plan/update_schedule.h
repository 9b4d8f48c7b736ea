#pragma once

#include "optim/adamw.h"
#include "plan/recipe.h"
#include "runtime/program.h"

namespace tightfit {

// Adds the calls of `Phase::update`, a stage's parameters at a time.
void schedule_update(ProgramBuilder& builder, const Model& model, const AdamWOptions& optimizer, const Recipe& recipe);

}  // namespace tightfit

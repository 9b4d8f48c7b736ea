#pragma once

#include "plan/planner.h"

namespace tightfit {

// Lists what the plan's programs and state take on the fullest device. A plan for prediction alone has no training
// calls.
void itemise(Plan& plan, const Model& model, Backend& backend, const Footprint& training, const Footprint& prediction);

}  // namespace tightfit

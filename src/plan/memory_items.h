#pragma once

#include "plan/plan.h"

namespace tightfit {

// Settles which of the plan's parameters are streamed, and lists what it takes on the fullest device and on the host.
void itemise(Plan& plan, const Job& job, Backend& backend, const Footprint& training, const Footprint& prediction);

}  // namespace tightfit

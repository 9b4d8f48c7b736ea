#pragma once

#include "plan/plan.h"

namespace tightfit {

// A plan that all the back end's ranks follow. Their budgets and processors may differ, so each first plans by itself,
// and where they disagree all take the smallest. A rank on which nothing fits returns its own plan at once.
Plan make_common_plan(const Job& job, Backend& backend);

}  // namespace tightfit

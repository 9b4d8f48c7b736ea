// Chooses how a job is carried out: from its options and the memory, never from timings.
#pragma once

#include "plan/plan.h"

namespace tightfit {

// The fastest plan that fits, or else the smallest, which does not.
Plan make_plan(const Job& job, Backend& backend);
// For training on a back end that compiles: found at once, and so without the compiler's working memory.
Plan estimate_smallest_plan(const Job& job, Backend& backend);

// For prediction: whether a plan fits that keeps every weight on the devices. It compiles nothing that plainly cannot.
bool fits_without_streaming(const Job& job, Backend& backend);

}  // namespace tightfit

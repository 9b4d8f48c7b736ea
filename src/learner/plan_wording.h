// Describes a plan in the words that users read.
#pragma once

#include <string>

#include "plan/plan.h"

namespace tightfit {

std::string layout_in_words(const Plan& plan);
std::string micro_batch_in_words(const Plan& plan);
std::string recompute_in_words(const Plan& plan);
// Joins all of the above that applies, on one line.
std::string schedule_in_words(const Plan& plan);

// Whether it is the host's memory, and not a device's, that a plan has too little of.
bool lacks_host_memory(const Plan& plan, const MemoryBudget& budget);

// These flags would lower a job's need of the memory that it lacks to `bytes`.
struct Remedy {
  std::string flags;
  size_t bytes;
  bool same_result = false;
  bool estimated = false;
};

// Explains why a plan does not fit, item by item, and what to change.
std::string refusal_of(const Plan& plan, const MemoryBudget& budget, const std::vector<Remedy>& remedies);

}  // namespace tightfit

// How the ranks of a training run come to one start.
#pragma once

#include <optional>

#include "train/resume/run_record.h"

namespace tightfit {

// Refuses ranks whose options, model or data differ. `record` is this rank's own.
void require_same_run(Ranks& ranks, const TrainingJob& job, RunRecord record);

// What only rank 0 can know, since it alone reads --out.
struct Briefing {
  std::optional<int32_t> first_fold;  // nothing when none is left to train
  std::optional<Recipe> precedent;
};
// Gives every rank the briefing of rank 0.
Briefing share_briefing(Ranks& ranks, const Briefing& own);

// The whole of a run, on any rank but the first.
void follow_run(const TrainingJob& job, const Json::Object& recorded_options, Backend& backend);

}  // namespace tightfit

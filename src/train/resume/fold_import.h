// Copies a fold's progress between folders of the same run.
#pragma once

#include <functional>

#include "run_folder/checkpoints.h"
#include "train/resume/run_reporter.h"

namespace tightfit {

struct RunPlaces {
  const RunFolder& folder;
  Path checkpoints;
};

// Copies the newest undamaged checkpoint of `from`, if `to` has none as new. It calls `first` before copying.
void take_newer_checkpoint(
    const Checkpoints& to, const Checkpoints& from, Observer& observer, const std::function<void()>& first = [] {});

// Copies the fold's log lines, with its exports and outcome if it has finished in `from`, and else its checkpoint.
void import_fold(const TrainingJob& job, int32_t fold, const RunPlaces& from, const RunPlaces& to, Observer& observer,
                 RunReporter& reporter);

}  // namespace tightfit

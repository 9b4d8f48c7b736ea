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

// Does nothing unless `from` has a newer sound one. `first` is called before that is copied.
void take_newer_checkpoint(
    const Checkpoints& to, const Checkpoints& from, Observer& observer, const std::function<void()>& first = [] {});

// Its exports and outcome if it has finished in `from`, else its checkpoint, and with either its lines of the log.
void import_fold(const TrainingJob& job, int32_t fold, const RunPlaces& from, const RunPlaces& to, Observer& observer,
                 RunReporter& reporter);

}  // namespace tightfit

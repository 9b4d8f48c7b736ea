// Reads what a run or a blend has settled about its predictions, for the jobs that use its models.
#pragma once

#include <memory>
#include <string>

#include "base/observer.h"
#include "metrics/decisions.h"
#include "predict/ensemble.h"

namespace tightfit {

// Returns null unless the one run or blend that --model names has tuned its thresholds or cut points.
std::shared_ptr<const Decisions> tuned_decisions(const Ensemble& models, Observer& observer);

// Holds the --metric and --submit of the first run or blend that --model names. Both are empty for another model.
struct RunChoices {
  std::string metric;
  std::string submit;
};

RunChoices choices_of_run(const Ensemble& models);

// Refuses --threshold for a task that has no use for it.
void check_threshold(const PredictOptions& options, const Task& task);

}  // namespace tightfit

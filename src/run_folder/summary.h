// Converts results to JSON and back.
#pragma once

#include <optional>
#include "base/files.h"
#include "base/json.h"
#include "tightfit/results.h"

namespace tightfit {

Json metrics_json(const Metrics& metrics);
Json fold_json(const FoldResult& result);

FoldResult read_fold_result(const JsonFields& fields);
TrainResult read_train_result(const JsonFields& fields);

// Returns those of the run or blend that `folder` is, or is a part of.
std::optional<DecisionResult> stored_decisions(const Path& folder);

}  // namespace tightfit

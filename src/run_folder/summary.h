// Converts results to JSON and back.
#pragma once

#include "base/json.h"
#include "tightfit/results.h"

namespace tightfit {

Json metrics_json(const Metrics& metrics);
Json fold_json(const FoldResult& result);

FoldResult read_fold_result(const JsonFields& fields);
TrainResult read_train_result(const JsonFields& fields);

}  // namespace tightfit

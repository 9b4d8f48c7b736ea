// A run's result, as parts of a page.
#pragma once

#include <string>

#include "train/resume/run_reporter.h"

namespace tightfit {

// What `result.metrics` are of: "Out-of-fold" or "Validation".
std::string held_out_name(const TrainingJob& job);

// The metrics in large figures, and then those of the other tables.
std::string headline_metrics(const RunFindings& findings);
std::string warning_list(const TrainResult& result);
std::string fold_table(const RunFindings& findings);
std::string tables_by_value(const RunFindings& findings);
std::string tables_by_target(const RunFindings& findings);

}  // namespace tightfit

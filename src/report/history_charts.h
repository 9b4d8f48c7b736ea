#pragma once

#include <cstdint>
#include <string>

#include "report/run_history.h"
#include "train/resume/run_reporter.h"

namespace tightfit {

// A fold's number beside the colour of its curves.
std::string fold_label(int64_t fold);

// The loss and each metric, by fold.
std::string learning_charts(const RunHistory& history, const RunFindings& findings);
// `budget` is 0 if it is not known.
std::string memory_chart(const RunHistory& history, const TrainResult& result, int64_t budget);

}  // namespace tightfit

// Decides how each fold's output layer starts, and tells the user what has become of a trained one.
#pragma once

#include "base/observer.h"
#include "model_files/output_start.h"

namespace tightfit {

struct TrainingJob;

// Both read the headings of the model's weights.
OutputStart output_start_of(const TrainingJob& job, int32_t fold);
void report_output_layer(const TrainingJob& job, Observer& observer);
// Refuses an --export-dtype that would round a regression's predictions away.
void check_export_dtype(const TrainingJob& job);

}  // namespace tightfit

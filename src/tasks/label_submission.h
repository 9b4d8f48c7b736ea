// Decides whether a submission holds classes, probabilities or values, and writes its cells.
#pragma once

#include <string_view>

#include "tasks/labelled_task.h"

namespace tightfit {

// The task must outlive the result.
Sample read_sample_of_labels(const LabelledTask& task, const SubmissionSettings& settings, std::string_view id_name);

}  // namespace tightfit

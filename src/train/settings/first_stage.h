// Lets a run take over the choices of its first stage, which is an earlier run that --model names.
#pragma once

#include "model_files/model_folder.h"
#include "tightfit/options.h"

namespace tightfit {

// Fills in the length, the columns and the label transform of the earlier run, where the options leave them out.
void inherit_from_first_stage(TrainOptions& options, const ModelFolder& model);

// Whether the model is a run that took these label columns as amounts.
bool continues_a_regression(const TrainOptions& options, const ModelFolder& model);

}  // namespace tightfit

// Decides which rows of a trained output layer a fold keeps. These functions read only the headers of the weight files.
#pragma once

#include <string>

#include "data/labels/label_scheme.h"
#include "tasks/task.h"

namespace tightfit {

OutputStart kept_outputs(const FoldStart& fold, const LabelScheme& labels);
// Completes the sentence "the layer is ...". It is empty if the model has no trained output layer.
std::string fate_of_output_layer(const FoldStart& fold, const Task& task);

// Whether the config is that of a sequence classifier with one logit.
bool is_a_reranker(const ModelFolder& folder);

// Whether the config is that of a run on these labels, or of another classifier that names each of these classes.
bool has_every_output(const ModelFolder& folder, const Targets& targets);

}  // namespace tightfit

// Tells what a model's output layer was trained for, since a tagger's has the name and the shape of a classifier's.
#pragma once

#include <string_view>

#include "model_files/model_folder.h"

namespace tightfit {

// Returns "a token classifier", "a question-answering model" or "", by "architectures" or an adapter's "task_type".
std::string_view other_purpose_of(const ModelFolder& folder);

void require_classifier_of_rows(const ModelFolder& folder);

}  // namespace tightfit

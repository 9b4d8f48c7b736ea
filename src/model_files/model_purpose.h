// What a checkpoint's output layer was trained for. A tagger's has the name and the shape of a classifier's.
#pragma once

#include <string_view>

#include "model_files/model_folder.h"

namespace tightfit {

// "a token classifier" or "a question-answering model", going by "architectures" or an adapter's "task_type"; else "".
std::string_view other_purpose_of(const ModelFolder& folder);

void require_classifier_of_rows(const ModelFolder& folder);

}  // namespace tightfit

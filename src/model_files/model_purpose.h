// Tells what a model's output layer was trained for, since a tagger's has the name and the shape of a classifier's.
#pragma once

#include <optional>
#include <string_view>

#include "model_files/model_folder.h"

namespace tightfit {

// Goes by "architectures", or by an adapter's "task_type". Returns nothing for a question-answering model.
std::optional<Scored> scored_by(const ModelFolder& folder);

// Returns a phrase such as "a token classifier" if the model's output layer cannot serve for `wanted`, and else "".
std::string_view other_purpose_of(const ModelFolder& folder, Scored wanted);

// Refuses a model whose output layer cannot serve for `wanted`.
void require_purpose(const ModelFolder& folder, Scored wanted);

}  // namespace tightfit

// Writes a tagger's predictions, with a line for each entity or for each word.
#pragma once

#include <span>
#include <string>

#include "data/labels/tag_set.h"
#include "outputs/prediction_file.h"

namespace tightfit {

// `start` and `end` count characters, or words if the text was a list of those. The names must outlive the result.
PredictionColumns entity_columns(std::span<const std::string> tag_names, PredictionFormat::Kind kind);

}  // namespace tightfit

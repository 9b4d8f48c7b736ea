#pragma once

#include <string>

#include "train/model_folder.h"
#include "train/weight_source.h"

namespace tightfit {

// Of the config and, given their source, of a sample of the weights.
std::string model_digest(const ModelFolder& folder, const Model& model, const WeightSource* source);

}  // namespace tightfit

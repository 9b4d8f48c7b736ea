#pragma once

#include <string>

#include "model_files/model_folder.h"
#include "model_files/weight_source.h"

namespace tightfit {

// Of the config and, given their source, of all the weights.
std::string model_digest(const ModelFolder& folder, const Model& model, const WeightSource* source);

// What the records of format 1 hold in its place, which covers only a sample of a large model's weights.
std::string sampled_model_digest(const ModelFolder& folder, const Model& model, const WeightSource* source);

// Of the weights that an adapter takes from its base. It goes by their values, and so not by how they are stored.
std::string base_digest(const Model& model, const WeightSource& source);

// Refuses a base that is not the one that an adapter of ours was trained on.
void require_own_base(const ModelFolder& folder, const Model& model, const WeightSource& source);

}  // namespace tightfit

// Computes digests of a model's config and weights, by which a run or an adapter knows its model again.
#pragma once

#include <string>

#include "model_files/model_folder.h"
#include "model_files/weight_source.h"

namespace tightfit {

// Covers the config and, if there is a `source`, all the weights.
std::string model_digest(const ModelFolder& folder, const Model& model, const WeightSource* source);

// The records of format 1 hold this digest instead, which covers only a sample of a large model's weights.
std::string sampled_model_digest(const ModelFolder& folder, const Model& model, const WeightSource* source);

// Covers the weights that an adapter takes from its base. It depends on their values, not on how they are stored.
std::string base_digest(const Model& model, const WeightSource& source);

// Refuses a base that is not the one that an adapter of ours was trained on.
void require_own_base(const ModelFolder& folder, const Model& model, const WeightSource& source);

}  // namespace tightfit

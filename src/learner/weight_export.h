// Writes a model's weights as they are now, a tensor at a time.
#pragma once

#include <vector>

#include "learner/embedding_table.h"
#include "runtime/tensor_store.h"

namespace tightfit {

struct CurrentWeights {
  const Model* model;
  TensorStore* store;
  const WeightSource* source;
  const EmbeddingTable* words;
  Lora lora;
  bool two_logits = false;  // a binary model's one logit z is written as -z/2 and z/2
};

// Writes the model in shards, with adapters merged and the embedding table whole again.
void export_model(const Path& folder, const CurrentWeights& weights, DType dtype);
// Writes all that the base model lacks, under PEFT's names, and returns those parameters.
std::vector<Parameter> export_adapter(const Path& file, const CurrentWeights& weights,
                                      const Architecture& architecture);
// Writes one kind of state of every parameter that has it.
void export_state(const Path& file, const CurrentWeights& weights, StateKind kind);

// Whether rounding to `dtype` is small beside what training changed, going by a sample.
bool rounding_keeps_training(const CurrentWeights& weights, DType dtype);

}  // namespace tightfit

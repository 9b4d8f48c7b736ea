#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/json.h"
#include "data/example.h"
#include "graph/ops/loss.h"
#include "optim/adamw.h"
#include "plan/recipe.h"
#include "runtime/backend.h"
#include "runtime/tensor_store.h"
#include "train/model_folder.h"
#include "train/weight_source.h"

namespace tightfit {

struct LearnerOptions {
  int64_t outputs = 1;  // logits a row
  Pooling pooling = Pooling::first;
  LossKind loss = LossKind::binary_cross_entropy;
  DType compute = DType::f32;
  Start start = Start::pretrained;
  uint64_t seed = 0;
  AdamWOptions optimizer;
  // The sorted ids that occur in the training rows. Only their embeddings get state; empty means all.
  std::vector<int32_t> vocabulary;
  Workload workload;
  Recipe recipe;
};

struct StepResult {
  double loss = 0;           // the weighted mean over the step's rows
  double gradient_norm = 0;  // before clipping
};

// A model in training, on one back end.
class Learner {
 public:
  // Checks the weight files against the config and plans the memory, but loads nothing.
  Learner(Backend& backend, const ModelFolder& folder, LearnerOptions options);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner();

  // The bytes that `load` and later calls will hold: state, arena and batches.
  size_t planned_bytes() const;
  int64_t compilations() const;
  bool has_trained_output() const;
  void load();

  // One optimizer step over `rows`, however many micro-batches they need. `step` counts from 0.
  StepResult step(std::span<const Example> rows, int64_t step, double rate);
  // Fills `logits`, `outputs` for each row. Any number of rows may be given.
  void predict(std::span<const Example> rows, std::span<float> logits);
  // Writes the config, the weights and any model code into an existing folder.
  // `config_entries` (labels, problem type, the run's record) go into `config.json`.
  void save(const Path& folder, const Json::Object& config_entries);
  // Writes one kind of state as a safetensors file, under the parameters' names and in their full shapes.
  void save_state(const Path& file, StateKind kind);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tightfit

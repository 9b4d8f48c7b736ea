#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/tokens/example.h"
#include "graph/ops/loss.h"
#include "model_files/weight_source.h"
#include "models/architecture.h"
#include "optim/adamw.h"
#include "plan/plan.h"

namespace tightfit {

// The item among the host's needs that grows with the batch size.
inline constexpr std::string_view kStepItem = "the rows of a step";

struct LearnerOptions {
  int64_t outputs = 1;  // logits a row
  Pooling pooling = Pooling::first;
  Head head;
  DropoutRates dropout;
  std::optional<double> mask_rate;  // of a masked language model, whose outputs are each row's sums of word scores
  LossKind loss = LossKind::binary_cross_entropy;
  DType compute = DType::f32;
  DType state = DType::f32;
  std::optional<size_t> frozen_layers;  // with the embeddings
  Lora lora;
  double first_loss_scale = 0x1p16;  // under f16
  WeightInit start = WeightInit::pretrained;
  uint64_t seed = 0;
  OutputStart output_start;
  bool exports_two_logits = false;  // the one logit is exported as two classes, which Transformers can name
  OptimizerOptions optimizer;
  double layer_decay = 1;           // each stage's rate over that of the layer after it
  std::optional<double> head_rate;  // at the schedule's peak; without one, the head has the step's rate
  // The sorted ids that occur in the training rows. Only their embeddings get state. Empty means all, unless they are
  // frozen.
  std::vector<int32_t> vocabulary;
  Workload workload;
  Recipe recipe;
  MemoryBudget budget;
  HostNeeds host;
  Path spill_folder;  // empty keeps all state in memory
  std::optional<Recipe> precedent;
  bool profiles = false;
};

// One optimizer step, however many micro-batches its rows need.
struct Step {
  std::span<const Example> rows;
  int64_t number = 0;          // from 0
  double rate = 0;             // of the last layer
  double schedule_factor = 1;  // what `head_rate` is multiplied by
};

struct StepResult {
  double loss = 0;           // the weighted mean over the step's rows
  double gradient_norm = 0;  // before clipping
  double loss_scale = 1;

  // Such a step changes nothing.
  bool skipped() const { return !std::isfinite(gradient_norm); }
};

}  // namespace tightfit

// Declares what a Learner is given, and what one optimizer step takes and returns.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/tokens/example.h"
#include "data/tokens/symmetry.h"
#include "graph/ops/loss.h"
#include "learner/joined_loss.h"
#include "model_files/four_bit_matrices.h"
#include "model_files/weight_source.h"
#include "models/architecture.h"
#include "optim/adamw.h"
#include "plan/plan.h"

namespace tightfit {

// This names the item of host memory that grows with the batch size.
inline constexpr std::string_view kStepItem = "the rows of a step";

struct LearnerOptions {
  int64_t outputs = 1;  // logits for each sequence, or for each token
  Scored scored = Scored::rows;
  Joining joining = Joining::none;
  Pooling pooling = Pooling::first;
  Head head;
  DropoutRates dropout;
  std::optional<double> mask_rate;  // for a masked language model, whose outputs are sums over a row's tokens
  LossKind loss = LossKind::binary_cross_entropy;
  DType compute = DType::f32;
  DType state = DType::f32;
  std::optional<size_t> frozen_layers;  // the embeddings are then frozen too
  Lora lora;
  FourBitMatrices four_bits;
  double first_loss_scale = 0x1p16;  // under f16
  WeightInit start = WeightInit::pretrained;
  uint64_t seed = 0;
  OutputStart output_start;
  bool exports_two_logits = false;  // the one logit is exported as two classes, which Transformers can name
  OptimizerOptions optimizer;
  double layer_decay = 1;           // each stage's learning rate over that of the layer after it
  std::optional<double> head_rate;  // the head's peak learning rate; if unset, it has the step's
  // The sorted ids that occur in the training rows. Only their embeddings get state. Empty means all, unless they are
  // frozen.
  std::vector<int32_t> vocabulary;
  std::vector<int32_t> new_tokens;    // sorted; their embeddings are trained even if all the others are frozen
  Workload workload;                  // whose rows are sequences
  int64_t sequences_per_example = 1;  // in the largest step; --batch-size counts examples
  Recipe recipe;
  MemoryBudget budget;
  HostNeeds host;
  Path spill_folder;  // empty keeps all state in memory
  std::optional<Recipe> precedent;
  bool profiles = false;
  std::optional<uint64_t> weight_seed;
  double temperature = 1;  // of the rows that have a teacher's logits, which need a `joining`
  Mirror mirror;

  uint64_t seed_of_weights() const { return weight_seed.value_or(seed); }
};

// Describes one optimizer step, however many micro-batches its rows need.
struct Step {
  std::span<const Example> rows;
  int64_t number = 0;          // from 0
  double rate = 0;             // the last layer's learning rate
  double schedule_factor = 1;  // what `head_rate` is multiplied by
};

struct StepResult {
  double loss = 0;           // the weighted mean over the step's rows
  double gradient_norm = 0;  // before clipping
  double loss_scale = 1;

  // A skipped step changes nothing.
  bool skipped() const { return !std::isfinite(gradient_norm); }
};

}  // namespace tightfit

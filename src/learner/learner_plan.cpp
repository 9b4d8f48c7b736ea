#include "learner/learner_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "graph/four_bit_weights.h"
#include "graph/integer_products.h"
#include "graph/storage.h"
#include "learner/plan_wording.h"
#include "learner/state_store.h"
#include "plan/candidates.h"
#include "plan/common_plan.h"
#include "plan/planner.h"

namespace tightfit {
namespace {

bool trains_only_new_tokens(const LearnerOptions& options) {
  return (options.lora || options.frozen_layers) && !options.new_tokens.empty();
}

Plan plan_without_checks(Backend& backend, const Architecture& architecture, LearnerOptions options,
                         Plan (*make)(const Job&, Backend&) = make_plan) {
  options = with_vocabulary(std::move(options), architecture, backend.traits());
  const Model training = model_of(architecture, options, true);
  const Model prediction = model_of(architecture, options, false);
  options.recipe.spills = !options.spill_folder.empty();
  const LossKind loss = options.joining == Joining::none ? options.loss : LossKind::given;
  return make({&training, &prediction, loss, options.optimizer, options.compute, options.workload, options.recipe,
               options.budget, options.host, options.precedent},
              backend);
}

// Changes the options as if a step had only so many rows, and those were the longest.
void shrink_steps(LearnerOptions& options, int64_t rows) {
  Workload& workload = options.workload;
  const int64_t tokens = std::min(workload.step_tokens, rows * workload.longest_row);
  const double share = std::max(static_cast<double>(rows) / static_cast<double>(workload.step_rows),
                                static_cast<double>(tokens) / static_cast<double>(workload.step_tokens));
  for (MemoryItem& item : options.host.beside) {
    if (item.name == kStepItem) item.bytes = static_cast<size_t>(std::ceil(share * static_cast<double>(item.bytes)));
  }
  workload = {rows, tokens, workload.longest_row, {}, workload.prediction_tokens};
}

// Lists the memory-saving options that the user has not taken, each with the least that the run would then need.
std::vector<Remedy> remedies(const Plan& plan, Backend& backend, const Architecture& architecture,
                             const LearnerOptions& options) {
  const bool compiles = backend.traits().compiles;
  const bool on_host = lacks_host_memory(plan, options.budget);
  const std::optional<size_t> allowed = on_host ? options.budget.host_memory : options.budget.device_memory;
  const auto bytes_of = [&](const Plan& any) { return on_host ? any.host_bytes() : any.bytes(); };
  const auto estimate = [&](const LearnerOptions& changed) {
    return bytes_of(plan_without_checks(backend, architecture, changed, estimate_smallest_plan));
  };
  // Compiling for each option would take minutes, so the compiler is taken to add to each what it added to this plan.
  const size_t added = compiles ? bytes_of(plan) - std::min(bytes_of(plan), estimate(options)) : 0;
  const auto needs = [&](const auto& change) {
    LearnerOptions changed = options;
    change(changed);
    return compiles ? estimate(changed) + added : minimum_host_bytes(backend, architecture, std::move(changed));
  };

  std::vector<Remedy> found;
  const auto narrow = [](LearnerOptions& changed) { changed.state = DType::bf16; };
  const auto spill = [](LearnerOptions& changed) { changed.spill_folder = "."; };
  const bool may_spill = !compiles && (backend.traits().devices == 1 || options.budget.layout <= Sharding::replicated);
  if (options.spill_folder.empty() && may_spill) found.push_back({"--spill-dir DIR", needs(spill), true});
  if (options.state == DType::f32) found.push_back({"--state bf16", needs(narrow)});
  if (found.size() == 2 && found[0].bytes > allowed && found[1].bytes > allowed) {
    found.push_back({"--state bf16 --spill-dir DIR", needs([&](LearnerOptions& changed) {
                       narrow(changed);
                       spill(changed);
                     })});
  }
  if (is_quantised(options.compute)) {
    // It saves so little that it is worth naming only where it is enough.
    const size_t bytes = needs([](LearnerOptions& changed) { changed.compute = DType::f32; });
    if (bytes <= allowed) found.push_back({"--precision f32", bytes});
  }
  const int64_t sequences_per_example = options.sequences_per_example;
  for (int64_t rows = options.workload.step_rows / 2; on_host && rows >= sequences_per_example; rows /= 2) {
    const size_t bytes = needs([&](LearnerOptions& changed) { shrink_steps(changed, rows); });
    if (bytes > allowed) continue;
    found.push_back({fmt::format("--batch-size {}", rows / sequences_per_example), bytes});
    break;
  }
  // Random weights that are frozen are of no use.
  const bool may_freeze = options.start != WeightInit::random;
  if (may_freeze && !options.lora)
    found.push_back({"--lora 16", needs([](LearnerOptions& changed) { changed.lora = {16, 32}; })});
  if (may_freeze && !options.four_bits.has_any() && !options.mask_rate) {
    found.push_back({options.lora ? "--quantize nf4" : "--lora 16 --quantize nf4", needs([](LearnerOptions& changed) {
                       if (!changed.lora) changed.lora = {16, 32};
                       changed.four_bits.quantizes = true;
                     })});
  }
  const auto frozen_needs = [&](size_t layers) {
    return needs([&](LearnerOptions& changed) { changed.frozen_layers = layers; });
  };
  if (may_freeze) {
    const size_t layers =
        least_for_which(architecture.layers(), [&](size_t count) { return frozen_needs(count) <= allowed; });
    found.push_back({fmt::format("--freeze {}", layers), frozen_needs(layers)});
  }
  for (Remedy& remedy : found) remedy.estimated = compiles;
  return found;
}

}  // namespace

LearnerOptions with_vocabulary(LearnerOptions options, const Architecture& architecture, const Traits& traits) {
  const bool frozen = options.lora || options.frozen_layers;
  // Under LAMB, the tokens that never occur still count in the embedding table's trust ratio.
  if (options.optimizer.algorithm->two_passes && !frozen) options.vocabulary.clear();
  // Frozen embeddings come from the file with each batch, unless that would keep an accelerator waiting.
  // A masked language model's head reads the whole embedding table.
  if (trains_only_new_tokens(options)) {
    options.vocabulary = options.new_tokens;
  } else if (frozen && !traits.asynchronous && !options.mask_rate) {
    options.vocabulary.clear();
  } else if (options.vocabulary.empty() || options.mask_rate) {
    options.vocabulary.resize(architecture.vocabulary_size());
    std::iota(options.vocabulary.begin(), options.vocabulary.end(), 0);
  }
  return options;
}

Model model_of(const Architecture& architecture, const LearnerOptions& options, bool for_training) {
  Model model = architecture.build({options.outputs, options.pooling, activations_for(options.compute), for_training,
                                    options.vocabulary, options.lora, options.head, options.dropout, options.mask_rate,
                                    false, options.scored, trains_only_new_tokens(options)});
  hold_in_four_bits(model, options.four_bits);
  quantise_products(model, options.compute);
  if (options.frozen_layers) freeze(model, 1 + *options.frozen_layers);
  if (options.lora) freeze_pretrained(model);
  model.freezes_other_words = trains_only_new_tokens(options);
  model.parameters[model.word_table.index].trained |= model.freezes_other_words;
  narrow_frozen(model);
  if (options.state == DType::bf16) narrow_state(model);
  model.optimizer_state = options.optimizer.algorithm->state;
  if (options.optimizer.average_decay > 0) model.optimizer_state.push_back(StateKind::average);
  return model;
}

Plan plan_learner(Backend& backend, const Architecture& architecture, LearnerOptions options) {
  // The room is checked when the file is made, since a plan only reports it.
  if (!options.spill_folder.empty()) SpillFile::check(options.spill_folder, 0);
  return plan_without_checks(backend, architecture, std::move(options), make_common_plan);
}

size_t minimum_host_bytes(Backend& backend, const Architecture& architecture, LearnerOptions options) {
  options.budget.host_memory = 0;
  return plan_without_checks(backend, architecture, std::move(options)).host_bytes();
}

std::string refusal_of(const Plan& plan, Backend& backend, const Architecture& architecture,
                       const LearnerOptions& options) {
  return refusal_of(plan, options.budget, remedies(plan, backend, architecture, options));
}

}  // namespace tightfit

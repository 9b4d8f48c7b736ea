#include "train/learner_plan.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "graph/storage.h"
#include "plan/candidates.h"
#include "plan/planner.h"
#include "train/plan_wording.h"
#include "train/state_store.h"

namespace tightfit {
namespace {

Plan plan_without_checks(Backend& backend, const Architecture& architecture, LearnerOptions options) {
  options = with_vocabulary(std::move(options), architecture);
  const Model training = model_of(architecture, options, true);
  const Model prediction = model_of(architecture, options, false);
  options.recipe.spills = !options.spill_folder.empty();
  return make_plan({&training, &prediction, options.loss, options.optimizer, options.compute, options.workload,
                    options.recipe, options.wishes, options.host},
                   backend);
}

// Each option that the user has not taken, with the least that the run would then need.
std::vector<Remedy> remedies(Backend& backend, const Architecture& architecture, const LearnerOptions& options) {
  std::vector<Remedy> found;
  const auto needs = [&](const auto& change) {
    LearnerOptions changed = options;
    change(changed);
    return minimum_host_bytes(backend, architecture, std::move(changed));
  };
  const auto narrow = [](LearnerOptions& changed) { changed.state = DType::bf16; };
  const auto spill = [](LearnerOptions& changed) { changed.spill_folder = "."; };
  if (options.spill_folder.empty()) found.push_back({"--spill-dir DIR", needs(spill), true});
  if (options.state == DType::f32) found.push_back({"--state bf16", needs(narrow)});
  if (found.size() == 2 && found[0].bytes > options.wishes.host_memory && found[1].bytes > options.wishes.host_memory) {
    found.push_back({"--state bf16 --spill-dir DIR", needs([&](LearnerOptions& changed) {
                       narrow(changed);
                       spill(changed);
                     })});
  }
  const auto frozen_needs = [&](size_t layers) {
    return needs([&](LearnerOptions& changed) { changed.frozen_layers = layers; });
  };
  const size_t layers = least_for_which(
      architecture.layers(), [&](size_t count) { return frozen_needs(count) <= options.wishes.host_memory; });
  found.push_back({fmt::format("--freeze {}", layers), frozen_needs(layers)});
  return found;
}

}  // namespace

LearnerOptions with_vocabulary(LearnerOptions options, const Architecture& architecture) {
  if (options.vocabulary.empty()) {
    options.vocabulary.resize(architecture.vocabulary_size());
    std::iota(options.vocabulary.begin(), options.vocabulary.end(), 0);
  }
  return options;
}

Model model_of(const Architecture& architecture, const LearnerOptions& options, bool for_training) {
  Model model =
      architecture.build({options.outputs, options.pooling, options.compute, for_training, options.vocabulary});
  if (options.frozen_layers) freeze(model, 1 + *options.frozen_layers);
  if (options.state == DType::bf16) narrow_state(model);
  return model;
}

Plan plan_learner(Backend& backend, const Architecture& architecture, LearnerOptions options) {
  options = with_vocabulary(std::move(options), architecture);
  if (!options.spill_folder.empty())
    SpillFile::check(options.spill_folder, spill_bytes(model_of(architecture, options, true)));
  return plan_without_checks(backend, architecture, std::move(options));
}

size_t minimum_host_bytes(Backend& backend, const Architecture& architecture, LearnerOptions options) {
  options.wishes.host_memory = 0;
  return plan_without_checks(backend, architecture, std::move(options)).host_bytes();
}

std::string refusal_of(const Plan& plan, Backend& backend, const Architecture& architecture,
                       const LearnerOptions& options) {
  // On a back end that compiles, each of the other options would take minutes to work out.
  return refusal_of(plan, options.wishes,
                    backend.traits().compiles ? std::vector<Remedy>{} : remedies(backend, architecture, options));
}

}  // namespace tightfit

#include "plan/planner.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "plan/schedule.h"
#include "runtime/runner.h"

namespace tightfit {
namespace {

// A smaller micro-batch than this loses more time than recomputing every block does.
constexpr int64_t kEfficientTokens = 1024;

// From the first recipe's size down to the least, each at most half of the one before.
std::vector<int64_t> micro_batch_sizes(const Job& job, int64_t first, const Traits& traits) {
  const int64_t least = least_micro_batch_tokens(job.workload, traits);
  std::vector sizes = {first};
  while (sizes.back() > least) {
    const int64_t used = training_batching(job.workload, sizes.back(), job.compute, traits).limit.tokens;
    sizes.push_back(std::max(least, used / 2));
  }
  return sizes;
}

std::vector<Sharding> layouts(const Job& job, const Traits& traits) {
  if (job.wishes.layout) return {*job.wishes.layout};
  if (traits.devices == 1) return {Sharding::replicated};
  return {Sharding::replicated, Sharding::optimizer, Sharding::full};
}

// Fastest first: sharding costs less than a smaller micro-batch, and that less than recomputing.
std::vector<Recipe> candidates(const Job& job, const Traits& traits) {
  Recipe recipe = job.recipe;
  if (recipe.micro_batch_tokens == 0) recipe.micro_batch_tokens = traits.ample_tokens;
  if (traits.compiles) recipe.packing = Packing::fused;
  const std::vector<int64_t> sizes = micro_batch_sizes(job, recipe.micro_batch_tokens, traits);

  std::vector<Recipe> recipes;
  for (const bool recomputes : {false, true}) {
    if (recomputes) recipe.recompute = {Recompute::everything};
    for (const int64_t tokens : sizes) {
      if (!recomputes && tokens < std::min(kEfficientTokens, sizes.front())) break;
      recipe.micro_batch_tokens = tokens;
      for (const Sharding sharding : layouts(job, traits)) {
        recipe.layout = {sharding, traits.devices};
        recipes.push_back(recipe);
      }
    }
  }
  return recipes;
}

Plan schedule(const Job& job, const Recipe& recipe, const Backend& backend) {
  Plan plan{recipe, training_batching(job.workload, recipe.micro_batch_tokens, job.compute, backend.traits()),
            prediction_batching(job.workload, recipe.micro_batch_tokens, job.compute, backend.traits())};
  plan.training =
      training_program(*job.training, job.loss, job.optimizer, recipe, plan.training_batches.capacity(backend));
  plan.prediction = prediction_program(*job.prediction, recipe, plan.prediction_batches.capacity(backend));
  return plan;
}

void itemise(Plan& plan, const Job& job, Backend& backend, const Footprint& training, const Footprint& prediction) {
  const auto state = [&](StateKind kind) {
    size_t bytes = 0;
    for (const Parameter& parameter : job.training->parameters) {
      bytes += backend.buffer_bytes(plan.recipe.layout.type_of(parameter, kind), {});
    }
    return bytes;
  };
  plan.items = {{"weights", state(StateKind::weight)},
                {"gradients", state(StateKind::gradient)},
                {"AdamW moments", state(StateKind::first_moment) + state(StateKind::second_moment)},
                {"activations and working memory", std::max(training.workspace_bytes, prediction.workspace_bytes)},
                {"batches", Runner::held_bytes(plan.training, backend) + Runner::held_bytes(plan.prediction, backend)},
                {"compiled programs", training.code_bytes + prediction.code_bytes}};
  std::erase_if(plan.items, [](const Plan::Item& item) { return item.bytes == 0; });
}

}  // namespace

size_t Plan::bytes() const {
  size_t sum = 0;
  for (const Item& item : items) sum += item.bytes;
  return sum;
}

Plan make_plan(const Job& job, Backend& backend) {
  const size_t budget = job.wishes.device_memory.value_or(std::numeric_limits<size_t>::max());
  const std::vector<Recipe> recipes = candidates(job, backend.traits());
  // What the compiler added to the last plan that it measured, for each token. Compiling takes minutes, so a plan that
  // this shows to be too big is passed over.
  size_t added_per_token = 0;
  for (size_t tried = 0;; ++tried) {
    const bool last = tried + 1 == recipes.size();
    Plan plan = schedule(job, recipes[tried], backend);
    const auto tokens = static_cast<size_t>(plan.training_batches.limit.tokens);
    itemise(plan, job, backend, backend.least_footprint(plan.training), backend.least_footprint(plan.prediction));
    const size_t least = plan.bytes();
    if (!last && least + added_per_token * tokens > budget) continue;

    backend.forget_unloaded();
    const std::optional<Footprint> training = backend.footprint(plan.training);
    const std::optional<Footprint> prediction = training ? backend.footprint(plan.prediction) : std::nullopt;
    if (training && prediction) itemise(plan, job, backend, *training, *prediction);
    plan.fits = prediction && plan.bytes() <= budget;
    if (plan.fits || last) return plan;
    added_per_token = (plan.bytes() - least) / tokens;
  }
}

}  // namespace tightfit

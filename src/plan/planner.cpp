#include "plan/planner.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "plan/memory_items.h"
#include "plan/schedule.h"

namespace tightfit {
namespace {

// A smaller micro-batch than this loses more time than recomputing every block does.
constexpr int64_t kEfficientTokens = 1024;
// A device's allocator cannot use every byte, so all plans but the smallest leave one part in this many.
constexpr size_t kSpareShare = 20;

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

// What the compiler added to the plans that it has measured. Compiling takes minutes, so a plan that this shows to be
// too big is passed over.
class Experience {
 public:
  void add(const Plan& plan, size_t added_bytes) {
    seen_.push_back(
        {plan.recipe.layout.sharding, static_cast<size_t>(plan.training_batches.limit.tokens), added_bytes});
  }

  // More sharding adds no less, and fewer tokens no less than in proportion.
  size_t least_added(const Plan& plan) const {
    const auto tokens = static_cast<size_t>(plan.training_batches.limit.tokens);
    size_t bytes = 0;
    for (const Seen& seen : seen_) {
      if (seen.sharding > plan.recipe.layout.sharding) continue;
      bytes = std::max(bytes, seen.added_bytes / seen.tokens * std::min(tokens, seen.tokens));
    }
    return bytes;
  }

 private:
  struct Seen {
    Sharding sharding;
    size_t tokens;
    size_t added_bytes;
  };

  std::vector<Seen> seen_;
};

class Planner {
 public:
  Planner(Job job, Backend& backend)
      : job_(std::move(job)),
        backend_(&backend),
        traits_(backend.traits()),
        least_tokens_(least_micro_batch_tokens(job_.workload, traits_)),
        memory_(job_.wishes.device_memory.value_or(std::numeric_limits<size_t>::max())),
        comfortable_memory_(job_.wishes.memory_is_all ? memory_ - memory_ / kSpareShare : memory_) {
    if (job_.recipe.micro_batch_tokens == 0) job_.recipe.micro_batch_tokens = traits_.ample_tokens;
  }

  Plan for_prediction() {
    Plan plan{job_.recipe};
    fit_prediction(plan, {});
    return plan;
  }

  // Training is fitted first, so that the size of the tables to be predicted cannot slow it.
  Plan for_training() {
    const std::vector<Recipe> recipes = candidates(job_, traits_);
    Experience experience;
    for (size_t tried = 0;; ++tried) {
      const bool last = tried + 1 == recipes.size();
      Plan plan{recipes[tried],
                training_batching(job_.workload, recipes[tried].micro_batch_tokens, job_.compute, traits_)};
      plan.training = training_program(*job_.training, job_.loss, job_.optimizer, plan.recipe,
                                       plan.training_batches.capacity(*backend_));
      schedule_prediction(plan, least_tokens_, backend_->least_footprint(plan.training));
      const size_t least = plan.bytes();
      if (!last && least + experience.least_added(plan) > comfortable_memory_) continue;
      plan.fits = false;
      if (least > memory_ && job_.wishes.memory_is_all) return plan;

      backend_->forget_unloaded();
      if (const std::optional<Footprint> training = backend_->footprint(plan.training)) {
        schedule_prediction(plan, least_tokens_, *training);
        experience.add(plan, plan.bytes() - least);
        if (last || plan.bytes() <= comfortable_memory_) fit_prediction(plan, *training);
      }
      if (plan.fits || last) return plan;
    }
  }

 private:
  // Itemises the plan too, without compiling.
  void schedule_prediction(Plan& plan, int64_t tokens, const Footprint& training) {
    plan.prediction_batches = prediction_batching(job_.workload, tokens, job_.compute, traits_);
    plan.prediction = prediction_program(*job_.prediction, plan.recipe, plan.prediction_batches.capacity(*backend_));
    itemise(plan, *job_.prediction, *backend_, training, backend_->least_footprint(plan.prediction));
  }

  void fit_prediction(Plan& plan, const Footprint& training) {
    for (int64_t tokens = job_.recipe.micro_batch_tokens;; tokens = plan.prediction_batches.limit.tokens / 2) {
      schedule_prediction(plan, tokens, training);
      const bool last = plan.prediction_batches.limit.tokens <= least_tokens_;
      if (!last && plan.bytes() > comfortable_memory_) continue;
      const std::optional<Footprint> prediction = backend_->footprint(plan.prediction);
      if (prediction) itemise(plan, *job_.prediction, *backend_, training, *prediction);
      plan.fits = prediction && plan.bytes() <= (last ? memory_ : comfortable_memory_);
      if (plan.fits || last) return;
    }
  }

  Job job_;
  Backend* backend_;
  Traits traits_;
  int64_t least_tokens_;
  size_t memory_;
  size_t comfortable_memory_;
};

}  // namespace

size_t Plan::bytes() const {
  size_t sum = 0;
  for (const Item& item : items) sum += item.bytes;
  return sum;
}

Plan make_plan(const Job& job, Backend& backend) {
  Planner planner(job, backend);
  return job.training != nullptr ? planner.for_training() : planner.for_prediction();
}

}  // namespace tightfit

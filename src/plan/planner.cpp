#include "plan/planner.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "plan/candidates.h"
#include "plan/memory_items.h"
#include "plan/schedule.h"

namespace tightfit {
namespace {

// Streaming weights is better than predicting fewer tokens at a time than this.
constexpr int64_t kLeastResidentPredictionTokens = 512;
// A device's allocator cannot use every byte, so all plans but the smallest leave one part in this many.
constexpr size_t kSpareShare = 20;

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
        host_memory_(job_.budget.host_memory.value_or(std::numeric_limits<size_t>::max())),
        memory_(job_.budget.device_memory.value_or(std::numeric_limits<size_t>::max())),
        comfortable_memory_(job_.budget.memory_is_all || traits_.has_pool ? memory_ - memory_ / kSpareShare : memory_) {
    if (job_.recipe.micro_batch_tokens == 0) job_.recipe.micro_batch_tokens = traits_.ample_tokens;
    if (!traits_.compiles && traits_.devices == 1) job_.budget.layout.reset();
  }

  Plan for_prediction() {
    const size_t stages = job_.prediction->stages.size();
    Plan plan{job_.recipe};
    const size_t streamed = least_for_which(stages, [&](size_t count) {
      plan.recipe.resident_stages = stages - count;
      schedule_prediction(plan, kLeastResidentPredictionTokens, {});
      return is_comfortable(plan);
    });
    // Only the compiler knows its own working memory, which may leave room for fewer weights.
    for (size_t& resident = plan.recipe.resident_stages = stages - streamed;; resident = resident * 3 / 4) {
      backend_->forget_unloaded();
      fit_prediction(plan, {});
      if (plan.fits || resident == 0) return plan;
    }
  }

  bool fits_without_streaming() {
    Plan plan{job_.recipe};
    plan.recipe.resident_stages = job_.prediction->stages.size();
    schedule_prediction(plan, kLeastResidentPredictionTokens, {});
    if (!is_comfortable(plan)) return false;
    fit_prediction(plan, {});
    return plan.fits && is_comfortable(plan);
  }

  Plan estimate_smallest() { return draft(coarse_candidates(job_, traits_).back()); }

  // Training is fitted first, so that the size of the tables to be predicted cannot slow it.
  Plan for_training() {
    const auto seems_to_fit = [&](const Recipe& recipe) { return is_comfortable(draft(recipe)); };
    std::vector<Recipe> recipes =
        traits_.compiles ? coarse_candidates(job_, traits_) : fine_candidates(job_, *backend_, seems_to_fit);
    if (precedent_is_allowed()) recipes.insert(recipes.begin(), *job_.precedent);
    Experience experience;
    for (size_t tried = 0;; ++tried) {
      const bool last = tried + 1 == recipes.size();
      Plan plan = draft(recipes[tried]);
      const size_t least = plan.bytes();
      if (!last && !is_comfortable(plan, experience.least_added(plan))) continue;
      if (is_hopeless(plan)) return plan;

      backend_->forget_unloaded();
      if (const std::optional<Footprint> training = backend_->footprint(plan.training)) {
        schedule_prediction(plan, least_tokens_, *training);
        experience.add(plan, plan.bytes() - least);
        if (last || is_comfortable(plan)) fit_prediction(plan, *training);
      } else {
        plan.compilers_refusal = backend_->refusal_of(plan.training);
      }
      if (plan.fits || last) return plan;
    }
  }

 private:
  bool precedent_is_allowed() const {
    return job_.precedent && job_.precedent->spills == job_.recipe.spills &&
           job_.precedent->layout.devices == traits_.devices &&
           job_.precedent->layout.sharding == job_.budget.layout.value_or(job_.precedent->layout.sharding);
  }

  // With `added` more bytes on each device.
  bool is_comfortable(const Plan& plan, size_t added = 0) const {
    const size_t on_host = traits_.computes_on_host ? added * traits_.own_devices() : 0;
    return plan.bytes() + added <= comfortable_memory_ && plan.host_bytes() + on_host <= host_memory_;
  }

  // It does not fit, and compiling it would tell the user nothing of use.
  bool is_hopeless(const Plan& plan) const {
    return (job_.budget.memory_is_all && plan.bytes() > memory_) ||
           (!traits_.computes_on_host && plan.host_bytes() > host_memory_);
  }

  // A sum that goes on beside the next call needs its gradient to stay where it is, in f32.
  bool can_sum_early(const Recipe& recipe) const {
    const auto is_narrow = [](const Parameter& parameter) {
      return parameter.trained && parameter.state != DType::f32;
    };
    return !traits_.compiles && traits_.devices > 1 && recipe.layout.sharding == Sharding::replicated &&
           !recipe.spills && std::ranges::none_of(job_.training->parameters, is_narrow);
  }

  // With the smallest prediction, and not compiled.
  Plan draft(const Recipe& recipe) {
    Plan plan{.recipe = recipe,
              .training_batches = training_batching(job_.workload, recipe.micro_batch_tokens, job_.compute, traits_),
              .fits = false};
    plan.recipe.sums_early = can_sum_early(recipe);
    plan.recipe.packs_in_products = traits_.packs_in_products;
    plan.training = training_program(*job_.training, job_.loss, job_.optimizer, plan.recipe,
                                     plan.training_batches.capacity(*backend_));
    schedule_prediction(plan, least_tokens_, backend_->least_footprint(plan.training));
    return plan;
  }

  // Itemises the plan too, without compiling.
  void schedule_prediction(Plan& plan, int64_t tokens, const Footprint& training) {
    plan.prediction_batches = prediction_batching(job_.workload, tokens, job_.compute, traits_);
    plan.prediction = prediction_program(*job_.prediction, plan.recipe, plan.prediction_batches.capacity(*backend_));
    if (job_.training != nullptr) borrow_packed_weights(plan.prediction);
    itemise(plan, job_, *backend_, training, backend_->least_footprint(plan.prediction));
  }

  void fit_prediction(Plan& plan, const Footprint& training) {
    int64_t& tokens = plan.recipe.prediction_tokens;
    if (tokens == 0 || job_.training == nullptr) tokens = job_.recipe.micro_batch_tokens;
    for (;; tokens = plan.prediction_batches.limit.tokens / 2) {
      schedule_prediction(plan, tokens, training);
      const bool last = plan.prediction_batches.limit.tokens <= least_tokens_;
      if (!last && !is_comfortable(plan)) continue;
      const std::optional<Footprint> prediction = backend_->footprint(plan.prediction);
      if (prediction) itemise(plan, job_, *backend_, training, *prediction);
      plan.compilers_refusal = prediction ? "" : backend_->refusal_of(plan.prediction);
      plan.fits = prediction &&
                  (is_comfortable(plan) || (last && plan.bytes() <= memory_ && plan.host_bytes() <= host_memory_));
      if (plan.fits || last) return;
    }
  }

  Job job_;
  Backend* backend_;
  Traits traits_;
  int64_t least_tokens_;
  size_t host_memory_;
  size_t memory_;
  size_t comfortable_memory_;
};

}  // namespace

Plan estimate_smallest_plan(const Job& job, Backend& backend) { return Planner(job, backend).estimate_smallest(); }

bool fits_without_streaming(const Job& job, Backend& backend) { return Planner(job, backend).fits_without_streaming(); }

Plan make_plan(const Job& job, Backend& backend) {
  Planner planner(job, backend);
  return job.training != nullptr ? planner.for_training() : planner.for_prediction();
}

}  // namespace tightfit

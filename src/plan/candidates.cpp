#include "plan/candidates.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "plan/row_packer.h"

namespace tightfit {
namespace {

// On an accelerator, a smaller micro-batch than this loses more time than recomputing every block does.
constexpr int64_t kEfficientTokens = 1024;

// On a CPU, whatever a micro-batch's size, every weight is read twice and its gradient is read and written. That takes
// as long as about this many tokens do: with the weights as they are stored, converted, or from a disk.
constexpr double kPlainOverhead = 48;
constexpr double kConvertingOverhead = 128;
constexpr double kSpillingOverhead = 1024;
// A forward pass, as a share of both passes.
constexpr double kRecomputeCost = 1.0 / 3;

// From the job's own size down to the least, each `percent` of the one before.
std::vector<int64_t> micro_batch_sizes(const Job& job, const Traits& traits, int64_t percent) {
  const int64_t least = least_micro_batch_tokens(job.workload, traits);
  std::vector sizes = {job.recipe.micro_batch_tokens};
  while (sizes.back() > least) {
    const int64_t used = training_batching(job.workload, sizes.back(), job.compute, traits).limit.tokens;
    sizes.push_back(std::max(least, used * percent / 100));
  }
  return sizes;
}

std::vector<Sharding> layouts(const Job& job, const Traits& traits) {
  if (job.wishes.layout) return {*job.wishes.layout};
  if (traits.devices == 1) return {Sharding::replicated};
  return {Sharding::replicated, Sharding::optimizer, Sharding::full};
}

struct MeanStep {
  double tokens = 0;
  double micro_batches = 0;
};

MeanStep mean_step(const Job& job, int64_t micro_batch_tokens, const Backend& backend) {
  const std::vector<std::vector<int32_t>> steps = sample_of(job.workload);
  const double share = 1 / static_cast<double>(steps.size());
  RowPacker packer(training_batching(job.workload, micro_batch_tokens, job.compute, backend.traits()), backend);
  MeanStep mean;
  for (const std::vector<int32_t>& lengths : steps) {
    mean.tokens += share * std::accumulate(lengths.begin(), lengths.end(), 0.0);
    for (packer.start(lengths); packer.next();) mean.micro_batches += share;
  }
  return mean;
}

double overhead_of(const Job& job) {
  if (job.recipe.spills) return kSpillingOverhead;
  const auto is_narrow = [](const Parameter& parameter) { return parameter.state != DType::f32; };
  return job.compute != DType::f32 || std::ranges::any_of(job.training->parameters, is_narrow) ? kConvertingOverhead
                                                                                               : kPlainOverhead;
}

// The early stages are the ones to recompute, since what they keep is kept longest.
Recipe recomputing(Recipe recipe, size_t stages, size_t all_stages) {
  std::vector<Recompute> policies(all_stages);
  for (size_t stage = 0; stage < all_stages; ++stage)
    policies[stage] = stage < stages ? Recompute::everything : recipe.recompute_of(stage);
  recipe.recompute = std::move(policies);
  return recipe;
}

}  // namespace

size_t least_for_which(size_t most, const std::function<bool(size_t)>& holds) {
  if (most == 0 || holds(0)) return 0;
  return *std::ranges::partition_point(std::views::iota(size_t{1}, most + 1),
                                       [&](size_t n) { return n < most && !holds(n); });
}

// Sharding costs less than a smaller micro-batch, and that less than recomputing.
std::vector<Recipe> coarse_candidates(const Job& job, const Traits& traits) {
  Recipe recipe = job.recipe;
  recipe.packing = Packing::fused;
  const std::vector<int64_t> sizes = micro_batch_sizes(job, traits, 50);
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

std::vector<Recipe> fine_candidates(const Job& job, const Backend& backend, const SeemsToFit& fits) {
  const size_t stages = job.training->stages.size();
  Recipe recipe = job.recipe;
  const std::vector<int64_t> sizes = micro_batch_sizes(job, backend.traits(), 85);
  recipe.micro_batch_tokens = sizes.back();
  const Recipe smallest = recomputing(recipe, stages, stages);
  if (!fits(smallest)) return {smallest};

  std::vector<std::pair<double, Recipe>> costed;
  size_t recomputed = stages;
  for (const int64_t tokens : sizes) {
    recipe.micro_batch_tokens = tokens;
    if (recomputed == stages && !fits(recomputing(recipe, stages, stages))) continue;
    recomputed = least_for_which(recomputed, [&](size_t count) { return fits(recomputing(recipe, count, stages)); });
    const MeanStep step = mean_step(job, tokens, backend);
    const double share = static_cast<double>(recomputed) / static_cast<double>(stages);
    costed.emplace_back(step.tokens * (1 + kRecomputeCost * share) + step.micro_batches * overhead_of(job),
                        recomputing(recipe, recomputed, stages));
  }
  std::ranges::stable_sort(costed, {}, &std::pair<double, Recipe>::first);
  std::vector<Recipe> recipes;
  recipes.reserve(costed.size() + 2);
  for (auto& [cost, candidate] : costed) recipes.push_back(std::move(candidate));

  // Where a step packs each weight several times, memory that is left over keeps the packed ones.
  if (job.compute != DType::f32 && !recipe.spills &&
      mean_step(job, recipes.front().micro_batch_tokens, backend).micro_batches >= 2) {
    Recipe keeping = recipes.front();
    const size_t dropped = least_for_which(stages, [&](size_t count) {
      keeping.resident_stages = stages - count;
      return fits(keeping);
    });
    keeping.resident_stages = stages - dropped;
    recipes.insert(recipes.begin(), keeping);
  }
  recipes.push_back(smallest);
  return recipes;
}

}  // namespace tightfit

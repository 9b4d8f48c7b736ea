#include "plan/common_plan.h"

#include <algorithm>

#include "base/error.h"
#include "plan/planner.h"
#include "plan/recipe_record.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace {

// What decides the rows that each device gets, and the collectives that it makes.
std::string shared_part(const Job& job, const Plan& plan) {
  if (job.training != nullptr) return recipe_json(plan.recipe).dump();
  return std::to_string(plan.prediction_batches.limit.tokens);
}

bool all_agree(Ranks& ranks, const std::string& own) {
  return std::ranges::count(ranks.gather(own), own) == ranks.size();
}

template <class Number>
std::vector<Number> gather_numbers(Ranks& ranks, Number own) {
  std::vector<Number> all(ranks.size());
  ranks.channel().all_gather(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
  return all;
}

Job with_smallest_plan(Job job, const Plan& own, Ranks& ranks) {
  const int64_t prediction_tokens = std::ranges::min(gather_numbers(ranks, own.recipe.prediction_tokens));
  if (job.training == nullptr) {
    job.recipe.micro_batch_tokens = prediction_tokens;
    return job;
  }
  const std::vector<size_t> bytes = gather_numbers(ranks, own.bytes());
  const std::vector<std::string> recipes = ranks.gather(recipe_json(own.recipe).dump());
  const std::string& smallest = recipes[std::ranges::min_element(bytes) - bytes.begin()];
  job.precedent = read_recipe({Json::parse(smallest, "a rank's plan"), "a rank's plan"});
  job.precedent->prediction_tokens = prediction_tokens;
  return job;
}

}  // namespace

Plan make_common_plan(const Job& job, Backend& backend) {
  Plan plan = make_plan(job, backend);
  Ranks* ranks = backend.ranks();
  if (ranks == nullptr || !plan.fits || all_agree(*ranks, shared_part(job, plan))) return plan;
  plan = make_plan(with_smallest_plan(job, plan, *ranks), backend);
  if (!plan.fits || all_agree(*ranks, shared_part(job, plan))) return plan;
  refuse("no one plan suits all the ranks, whose machines differ.\nGive them all the same --memory and --threads.");
}

}  // namespace tightfit

#include "train/job/training_plan.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/type.h"
#include "learner/learner_plan.h"
#include "learner/plan_wording.h"
#include "models/architecture.h"
#include "plan/row_packer.h"
#include "train/job/workload_survey.h"

namespace tightfit {
namespace {

void add_up_steps(const TrainingJob& job, FoldSchedule fold, const Plan& plan, Backend& backend, PlanResult& result) {
  const Program& program = plan.training;
  const bool is_compiled = plan.fits && backend.traits().compiles;
  const std::vector<Extents>& shapes = plan.training_batches.shapes;
  std::vector<int64_t> batches(shapes.size());  // of each shape

  RowPacker packer(plan.training_batches, backend);
  int64_t tokens = 0;

  const int64_t surveyed = survey_steps(job.data, fold, [&](std::span<const int32_t> lengths) {
    tokens = std::accumulate(lengths.begin(), lengths.end(), tokens);
    if (!is_compiled) return;
    packer.start(lengths);
    while (const std::optional<MicroBatch> batch = packer.next())
      ++batches.at(std::ranges::find(shapes, batch->extents) - shapes.begin());
  });
  const int64_t steps = fold.schedule.total_steps;
  const auto add = [&](int64_t total, double sum) {
    const double all = sum * (static_cast<double>(steps) / static_cast<double>(surveyed));
    return static_cast<int64_t>(std::min(0x1p62, static_cast<double>(total) + all));
  };
  result.steps += steps;
  result.tokens = add(result.tokens, static_cast<double>(tokens));
  if (!is_compiled) return;

  const auto add_calls = [&](const CallCosts& costs, int64_t times) {
    for (const auto& [total, cost] : {std::pair(&result.estimated_cycles, costs.cycles),
                                      {&result.traffic_bytes, costs.traffic_bytes},
                                      {&result.kernels, costs.kernels}}) {
      // What the compiler has not said stays absent.
      if (cost > 0) *total = add(total->value_or(0), static_cast<double>(cost) * static_cast<double>(times));
    }
  };
  add_calls(backend.costs_of(program, Phase::update, {}), surveyed);
  for (size_t shape = 0; shape < shapes.size(); ++shape)
    add_calls(backend.costs_of(program, Phase::batch, shapes[shape]), batches[shape]);
}

std::vector<PlanResult::Item> public_items(const MemoryItems& items) {
  std::vector<PlanResult::Item> result;
  result.reserve(items.size());
  for (const MemoryItem& item : items) result.push_back({item.name, static_cast<int64_t>(item.bytes)});
  return result;
}

}  // namespace

PlanResult result_of(const Plan& plan, const TrainingJob& job, Backend& backend) {
  PlanResult result{.fits = plan.fits,
                    .layout = layout_in_words(plan),
                    .micro_batch = micro_batch_in_words(plan),
                    .recompute = recompute_in_words(plan),
                    .schedule = schedule_in_words(plan),
                    .items = public_items(backend.traits().compiles ? plan.items : plan.host_items),
                    .device_bytes = static_cast<int64_t>(plan.bytes()),
                    .device_memory = job.learner.budget.device_memory,
                    .host_items = public_items(plan.host_items),
                    .host_bytes = static_cast<int64_t>(plan.host_bytes()),
                    .host_memory = static_cast<int64_t>(job.learner.budget.host_memory.value_or(0)),
                    .chosen_flags = job.tuning.chosen_flags};
  for (const int32_t fold : job.wanted_folds) add_up_steps(job, job.fold(fold), plan, backend, result);
  result.compilations = backend.compilations();
  return result;
}

PlanResult plan_training(const TrainingJob& job, Backend& backend) {
  const Architecture& architecture = *job.model.first.architecture;
  const Plan plan = plan_learner(backend, architecture, job.learner);
  PlanResult result = result_of(plan, job, backend);
  if (!plan.fits) result.refusal = refusal_of(plan, backend, architecture, job.learner);
  LearnerOptions least = job.learner;
  if (job.teacher) job.teacher->lower_needs(least.host);
  result.minimum_host_bytes = minimum_host_bytes(backend, architecture, std::move(least));
  result.compilations = backend.compilations();
  result.disk = disk_needs(job);
  return result;
}

}  // namespace tightfit

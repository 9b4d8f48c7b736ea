#include "train/job/training_plan.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "graph/type.h"
#include "learner/learner_plan.h"
#include "learner/plan_wording.h"
#include "models/architecture.h"
#include "plan/row_packer.h"
#include "train/job/workload_survey.h"

namespace tightfit {
namespace {

void add_up_steps(const TrainingJob& job, FoldSchedule fold, const Plan& plan, Backend& backend, PlanResult& result) {
  const std::optional<int64_t> update =
      plan.fits ? backend.estimated_cycles(plan.training, Phase::update, {}) : std::nullopt;
  std::map<int64_t, int64_t> batch_cycles;  // by the shape's tokens
  for (const Extents shape : update ? plan.training_batches.shapes : std::vector<Extents>{}) {
    batch_cycles[shape.tokens] = backend.estimated_cycles(plan.training, Phase::batch, shape).value_or(0);
  }

  RowPacker packer(plan.training_batches, backend);
  int64_t tokens = 0;
  int64_t cycles = 0;
  const int64_t surveyed = survey_steps(job.data, fold, [&](std::span<const int32_t> lengths) {
    tokens = std::accumulate(lengths.begin(), lengths.end(), tokens);
    if (!update) return;
    packer.start(lengths);
    while (const std::optional<MicroBatch> batch = packer.next()) cycles += batch_cycles.at(batch->extents.tokens);
    cycles += *update;
  });
  const int64_t steps = fold.schedule.total_steps;
  const auto add = [&](int64_t total, int64_t sum) {
    const double all = static_cast<double>(sum) * (static_cast<double>(steps) / static_cast<double>(surveyed));
    return static_cast<int64_t>(std::min(0x1p62, static_cast<double>(total) + all));
  };
  result.steps += steps;
  result.tokens = add(result.tokens, tokens);
  if (update) result.estimated_cycles = add(result.estimated_cycles.value_or(0), cycles);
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
  result.minimum_host_bytes = minimum_host_bytes(backend, architecture, job.learner);
  result.compilations = backend.compilations();
  result.disk = disk_needs(job);
  return result;
}

}  // namespace tightfit

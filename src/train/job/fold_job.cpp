#include "train/job/fold_job.h"

#include "train/job/training_defaults.h"

namespace tightfit {
namespace {

std::optional<uint64_t> shuffle_seed(const Optimisation& options) {
  if (options.no_shuffle) return std::nullopt;
  return static_cast<uint64_t>(options.seed);
}

}  // namespace

FoldJob::FoldJob(const TrainOptions& options, const TrainingData& data, int32_t fold)
    : number(fold),
      split(data.split(fold)),
      order(split.train, options.optimisation.batch_size, shuffle_seed(options.optimisation)),
      schedule(schedule_of(options.optimisation, order.steps_per_epoch())),
      steps_between_evaluations(options.choosing.eval_every.value_or(order.steps_per_epoch())) {}

}  // namespace tightfit

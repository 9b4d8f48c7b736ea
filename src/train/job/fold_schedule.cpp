#include "train/job/fold_schedule.h"

namespace tightfit {

FoldSchedule::FoldSchedule(const StepSettings& steps, const TrainingData& data, int32_t fold)
    : number(fold),
      split(data.split(fold)),
      order(data.task->examples_in(data.train, split.train), steps.batch_size, steps.shuffle_seed),
      schedule(steps.schedule(order.steps_per_epoch())),
      steps_between_evaluations(steps.eval_every.value_or(order.steps_per_epoch())) {}

}  // namespace tightfit

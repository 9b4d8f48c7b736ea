#include "api/job_console.h"
#include "api/run_ending.h"
#include "base/disks.h"
#include "base/reading_budget.h"
#include "devices/devices.h"
#include "options/option_values.h"
#include "options/pretraining_options.h"
#include "ranks/ranks.h"
#include "report/run_pages.h"
#include "tightfit/results.h"
#include "tightfit/tightfit.h"
#include "train/job/training_job.h"
#include "train/loop/training_run.h"
#include "train/loop/worker_rank.h"
#include "train/resume/earlier_runs.h"
#include "train/settings/defaults.h"
#include "train/timing/time_limit.h"

namespace tightfit {

TrainResult train(const TrainOptions& options) {
  check(options);
  refuse_options_of_the_other_job(options);
  check_submission_flags(options);
  const ReadingBudget budget(options.resources.memory);
  if (is_later_rank()) {
    JobConsole console(true);
    const Compute compute = open_device(options.resources, console);
    run_worker_rank(prepare_job(options, shared_rules({}), compute, console), *compute.backend, console);
    return {};
  }

  TimeLimit time_limit(options.checkpointing);
  FolderLock lock;
  const EarlierRuns earlier = find_earlier_runs(resume_settings_of(options), lock);
  JobConsole console(options.quiet);
  console.fact("model", as_recorded(options).model + (options.random_init ? ", with random weights" : ""));
  const Compute compute = open_device(options.resources, console, earlier.precision_on_cpu());
  const TrainingJob job = prepare_job(options, shared_rules(earlier.rules()), compute, console);
  if (const int32_t fold = job.wanted_folds.front(); !options.random_init)
    job.task().report_output_layer({job.model.of_fold(fold), job.learner, job.data.train, job.data.split(fold).train},
                                   console);
  RunPages pages(console);
  TrainResult result = run_training(job, earlier, lock, compute, time_limit, console, pages);
  result.ending = ending_of(job, result);
  return result;
}

TrainResult pretrain(const TrainOptions& options) {
  TrainOptions masked = options;
  masked.pretraining.enabled = true;
  return train(masked);
}

}  // namespace tightfit

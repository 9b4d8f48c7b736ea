#include "api/job_console.h"
#include "base/reading_budget.h"
#include "devices/devices.h"
#include "model_files/hub_names.h"
#include "options/option_values.h"
#include "options/pretraining_options.h"
#include "ranks/ranks.h"
#include "report/run_pages.h"
#include "tightfit/tightfit.h"
#include "train/job/output_layer.h"
#include "train/loop/rank_start.h"
#include "train/loop/run_tables.h"
#include "train/loop/training_run.h"

namespace tightfit {
namespace {

const std::string& name_of_model(const TrainOptions& options) {
  return options.model_name.empty() ? options.model : options.model_name;
}

TrainOptions as_recorded(TrainOptions options) {
  options.model = name_of_model(options);
  if (!options.base_model_name.empty()) options.base_model = options.base_model_name;
  options.tokenizing.tokenizer = hub_name_of(options.tokenizing.tokenizer);
  // These are about one invocation. Read back, `overwrite` would destroy a run unasked.
  options.overwrite = options.quiet = options.profile = options.checkpointing.resume = false;
  options.checkpointing.resume_from.clear();
  options.folding.fold.reset();
  return options;
}

// It never looks at --out.
void train_as_later_rank(const TrainOptions& options) {
  JobConsole console(true);
  const Compute compute = open_device(options.resources, console);
  const TrainingJob job(options, shared_rules({}), compute, console);
  TrainOptions recorded = as_recorded(job.options);
  follow_run(job, options_json(option_table(recorded)), *compute.backend);
}

}  // namespace

TrainResult train(const TrainOptions& options) {
  check(options);
  refuse_options_of_the_other_job(options);
  check_submission_flags(options);
  const ReadingBudget budget(options.resources.memory);
  if (is_later_rank()) {
    train_as_later_rank(options);
    return {};
  }
  TimeLimit time_limit(options.checkpointing);
  RunStart start(options);
  JobConsole console(options.quiet);
  console.fact("model", name_of_model(options) + (options.random_init ? ", with random weights" : ""));
  const Compute compute = open_device(options.resources, console);
  const TrainingJob job(options, shared_rules(rules_of(start.earlier_record())), compute, console);
  report_output_layer(job, console);
  TrainOptions recorded = as_recorded(job.options);
  RunPages pages(command_line(as_recorded(options)), console);
  return carry_out({job, compute, options_json(option_table(recorded)), start, time_limit, console, pages});
}

TrainResult pretrain(const TrainOptions& options) {
  TrainOptions masked = options;
  masked.pretraining.enabled = true;
  return train(masked);
}

}  // namespace tightfit

#include "api/job_console.h"
#include "devices/devices.h"
#include "options/option_values.h"
#include "options/pretraining_options.h"
#include "tightfit/results.h"
#include "tightfit/tightfit.h"
#include "train/job/training_job.h"
#include "train/job/training_plan.h"
#include "train/settings/defaults.h"

namespace tightfit {

PlanResult plan(const TrainOptions& options) {
  check_for_plan(options);
  refuse_options_of_the_other_job(options);
  check_submission_flags(options);
  JobConsole console(options.quiet);
  console.fact("model", options.model_name.empty() ? options.model : options.model_name);
  const Compute compute = open_device_for_plan(options.resources, console);
  const TrainingJob job = prepare_job(options, {}, compute, console);
  if (compute.backend->traits().compiles) console.fact("compiling", "what the cache lacks; that can take minutes");
  return plan_training(job, *compute.backend);
}

}  // namespace tightfit

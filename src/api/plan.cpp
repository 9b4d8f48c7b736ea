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

namespace {

// The plan itself gives the steps and the chosen flags, so the header leaves them out.
class PlanConsole final : public JobConsole {
 public:
  using JobConsole::JobConsole;

  void fact(std::string_view name, std::string_view value) override {
    if (name != "steps" && name != "chosen") JobConsole::fact(name, value);
  }
};

}  // namespace

PlanResult plan(const TrainOptions& options) {
  check_for_plan(options);
  refuse_options_of_the_other_job(options);
  check_submission_flags(options);
  PlanConsole console(options.quiet);
  console.fact("model", options.model_name.empty() ? options.model : options.model_name);
  const Compute compute = open_device_for_plan(options.resources, console);
  const TrainingJob job = prepare_job(options, {}, compute, console);
  if (compute.backend->traits().compiles)
    console.fact("compiling", "the programs that are not cached yet, which can take minutes");
  return plan_training(job, *compute.backend);
}

}  // namespace tightfit

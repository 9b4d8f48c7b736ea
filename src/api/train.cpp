#include "api/devices.h"
#include "api/job_console.h"
#include "api/option_values.h"
#include "tightfit/tightfit.h"
#include "train/training_run.h"

namespace tightfit {

TrainResult train(const TrainOptions& options) {
  check(options);
  const std::string& model = options.model_name.empty() ? options.model : options.model_name;
  JobConsole console(options.quiet);
  console.fact("model", options.random_init ? model + ", with random weights" : model);
  const Compute compute = open_device(options.resources, console);
  TrainingRun run(options, compute, console);
  TrainOptions recorded = run.options();
  recorded.model = model;
  if (!options.base_model_name.empty()) recorded.base_model = options.base_model_name;
  // These are about one invocation. Read back, `overwrite` would destroy a run unasked.
  recorded.overwrite = recorded.quiet = false;
  return run.run(options_json(option_table(recorded)));
}

}  // namespace tightfit

// Runs `blend`.

#include <algorithm>

#include "api/job_console.h"
#include "base/error.h"
#include "base/reading_budget.h"
#include "blend/blend_predictions.h"
#include "blend/merge_models.h"
#include "options/option_values.h"
#include "run_folder/replacement.h"
#include "tightfit/tightfit.h"

namespace tightfit {

BlendResult blend(const BlendOptions& options) {
  check(options);
  for (auto run = options.runs.begin(); run != options.runs.end(); ++run) {
    if (!is_present(*run)) refuse("{}: there is no such folder.\nName the --out of a finished run.", *run);
    const auto is_it = [&](const std::string& other) { return equivalent(Path(other), Path(*run)); };
    if (std::any_of(options.runs.begin(), run, is_it)) refuse("{}: is named twice.\nName each run once.", *run);
    await_replacement(*run);
  }
  const ReadingBudget budget("");
  JobConsole console(options.quiet);
  return options.merge ? merge_models(options, console) : blend_predictions(options, console);
}

}  // namespace tightfit

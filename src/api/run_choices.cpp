#include "api/run_choices.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "run_folder/blend_record.h"
#include "run_folder/run_folder.h"
#include "run_folder/summary.h"

namespace tightfit {

std::shared_ptr<const Decisions> tuned_decisions(const Ensemble& models, Observer& observer) {
  const auto is_tuned = [](const std::string& folder) {
    return stored_decisions(folder).value_or(DecisionResult{}).used;
  };
  if (models.named.size() > 1 && std::ranges::any_of(models.named, is_tuned))
    observer.warning(
        "each run's thresholds were tuned for that run alone, so the classes of their average come from untuned "
        "ones.\nRun "
        "tightfit blend on these runs, which tunes them for the average, and pass its folder as --model.");
  const std::optional<DecisionResult> stored = models.decisions();
  std::shared_ptr<const Decisions> decisions = stored ? Decisions::of(*stored, models.record.labels) : nullptr;
  if (decisions)
    observer.fact("decisions",
                  fmt::format("classes come from {}, tuned for {}", decisions->in_words(), stored->metric));
  return decisions;
}

RunChoices choices_of_run(const Ensemble& models) {
  const RunFolder run(models.named.front());
  if (!is_present(run.config()) || (!is_run_folder(run.path()) && blended_runs(run.path()).empty())) return {};
  const JsonFields config = JsonFields::load(run.config());
  return {config.text("metric", ""), config.text("submit", "")};
}

void check_threshold(const PredictOptions& options, const Task& task) {
  if (options.threshold && task.activation() != OutputActivation::sigmoid) {
    refuse("--threshold: applies to binary and multilabel tasks, and this one is {}.\nLeave it out.", task.name());
  }
}

}  // namespace tightfit

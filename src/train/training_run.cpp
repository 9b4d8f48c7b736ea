#include "train/training_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/sizes.h"
#include "base/stop.h"
#include "base/system.h"
#include "train/fold_run.h"
#include "train/plan_wording.h"
#include "train/run_conclusion.h"
#include "train/summary.h"
#include "train/training_plan.h"
#include "train/workload_survey.h"

namespace tightfit {
namespace {

void report_plan(const TrainingRun& run, const Learner& learner, const PlanResult& result) {
  const Plan& plan = learner.plan();
  std::string memory = fmt::format("{} of {}", format_bytes(plan.host_bytes()), format_bytes(run.compute.host_memory));
  if (run.compute.device_memory) {
    memory += fmt::format(" on the host, {} of {} on each device", format_bytes(plan.bytes()),
                          format_bytes(*run.compute.device_memory));
  }
  run.observer.fact("plan", memory);
  run.observer.fact("schedule", schedule_in_words(plan));
  run.observer.fact("disk", disk_in_words(result.disk));
  if (learner.has_trained_output()) run.observer.note("Training continues from the model's own classifier.");
}

// The summary of a finished run that has written all that is now asked of it.
std::optional<TrainResult> standing_summary(const TrainingRun& run) {
  const RunFolder& out = run.start.out();
  if (!is_present(out.summary()) || !run.job.options.checkpointing.resume_from.empty()) return std::nullopt;
  const Json earlier = Json::load(out.config());
  const Json now = run.recorded_options;
  for (const char* key : {"by", "keep_columns", "sample_submission", "submit"}) {
    if (earlier[key].dump() != now[key].dump()) return std::nullopt;
  }
  TrainResult result = read_train_result(JsonFields::load(out.summary()));
  return result.finished ? std::optional(std::move(result)) : std::nullopt;
}

TrainResult conclude_without_training(const TrainingRun& run) {
  run.observer.note("There is nothing left to train.");
  if (std::optional<TrainResult> summary = standing_summary(run)) return *summary;
  run.start.begin(run.recorded_options, std::nullopt, run.observer, run.reporter);
  run.start.end();
  const Path& plan = run.start.out().plan();
  const int64_t planned = is_present(plan) ? JsonFields::load(plan).integer("host_bytes", 0) : 0;
  return conclude_run(run.job, run.start.out(), {.planned_host_bytes = planned, .finished = true}, run.observer,
                      run.reporter);
}

// False if --max-time stopped them.
bool run_folds(const RunParts& parts, const RunExport& exporter, std::span<const int32_t> folds,
               const Backend& backend) {
  const TrainingJob& job = parts.job;
  for (const int32_t fold : folds) {
    if (fold != folds.front()) {
      obey_stop_request(fmt::format("starting fold {}", fold));
      if (parts.is_out_of_time(tokens_in(job.data.train, job.data.split(fold).valid))) return false;
      parts.learner.restart(job.source_of(fold));
    }
    if (!run_fold(parts, exporter, fold, backend)) return false;
    release_free_memory();
  }
  return true;
}

}  // namespace

TrainResult carry_out(const TrainingRun& run) {
  const TrainingJob& job = run.job;
  Backend& backend = *run.compute.backend;
  RunStart& start = run.start;
  start.compare(job, record_of(job, run.recorded_options));
  std::vector<int32_t> folds = job.wanted_folds();
  std::erase_if(folds, [&](int32_t fold) { return start.is_finished(fold); });
  if (folds.empty()) return conclude_without_training(run);

  const FileSizes sizes = file_sizes(job, backend.traits());
  const std::vector<PlanResult::Place> disk = disk_needs(job, sizes);
  if (sizes.spill > 0) SpillFile::check(job.options.spill_dir, sizes.spill);
  require_disk(disk, start.replaced());
  const RunExport exporter(job, start.out());
  LearnerOptions options = job.learner;
  options.precedent = start.recorded_recipe();
  if (backend.traits().compiles) run.observer.fact("compiling", "what the cache lacks; that can take minutes");
  Learner learner(backend, job.source_of(folds.front()), std::move(options));
  PlanResult plan = result_of(learner.plan(), job, backend);
  plan.disk = disk;
  report_plan(run, learner, plan);
  learner.load();

  // The last moment at which an earlier run is still whole.
  obey_stop_request("starting");
  start.begin(run.recorded_options, learner.plan().recipe, run.observer, run.reporter);
  write_file(start.out().plan(), to_json(plan) + '\n');
  const RunParts parts{
      job,          start.out(), start.checkpoint_folder(), sizes, start.continues(), learner, run.time_limit,
      run.observer, run.reporter};
  const bool finished = run_folds(parts, exporter, folds, backend);
  start.end();
  if (!finished) {
    run.observer.warning(fmt::format("--max-time has stopped the run, and its files are from what it has so far.\n{}",
                                     job.options.checkpointing.no_checkpoint
                                         ? "With --no-checkpoint, --resume keeps only the folds that have finished."
                                         : "The same command with --resume goes on."));
  }
  return conclude_run(
      job, start.out(),
      {.planned_host_bytes = plan.host_bytes, .compilations = backend.compilations(), .finished = finished},
      run.observer, run.reporter);
}

}  // namespace tightfit

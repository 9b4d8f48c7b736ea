#include "train/loop/training_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/sizes.h"
#include "base/stop.h"
#include "base/system.h"
#include "learner/plan_wording.h"
#include "run_folder/manifest.h"
#include "run_folder/summary.h"
#include "train/job/training_plan.h"
#include "train/job/workload_survey.h"
#include "train/loop/fold_run.h"
#include "train/loop/profile_files.h"
#include "train/loop/rank_start.h"
#include "train/loop/run_conclusion.h"

namespace tightfit {
namespace {

constexpr int64_t kNoticeableBytes = 256 * kMebibyte;

void report_plan(const TrainingRun& run, const Learner& learner, const PlanResult& result) {
  const Plan& plan = learner.plan();
  std::string memory = fmt::format("{} of {}", format_bytes(plan.host_bytes()), format_bytes(run.compute.host_memory));
  if (run.compute.device_memory) {
    memory += fmt::format(" on the host, {} of {} on each device", format_bytes(plan.bytes()),
                          format_bytes(*run.compute.device_memory));
  }
  run.observer.fact("plan", memory);
  run.observer.fact("schedule", schedule_in_words(plan));
  run.observer.fact("disk", disk_in_words(result.disk, run.start.earlier_run_bytes()));
  for (const PlanResult::Place& place : result.disk) {
    if (place.bytes < kNoticeableBytes || !Disk(place.path).is_memory) continue;
    run.observer.warning(
        fmt::format("{} is kept in memory (tmpfs), so its {} come on top of the plan.\nName a folder on a disk.",
                    place.flag, format_bytes(place.bytes)));
  }
  if (run.job.data.masking && !learner.has_trained_output() && !run.job.options.random_init) {
    run.observer.note("The model has no masked-LM head, so a new one is trained.");
  }
}

// Whether the files of a finished run are those that are now asked of it. A sample submission may have changed in
// place.
bool has_written_all(const TrainingRun& run) {
  const TrainOptions& options = run.job.options;
  if (!options.checkpointing.resume_from.empty() || !options.sample_submission.empty()) return false;
  if (run.start.out().is_staged() || !is_present(run.start.out().config())) return false;
  const Json earlier = Json::load(run.start.out().config());
  const Json now = run.recorded_options;
  return std::ranges::all_of(std::array{"by", "escape_formulas", "keep_columns", "sample_submission"},
                             [&](const char* key) { return earlier[key].dump() == now[key].dump(); });
}

TrainResult conclude(const TrainingRun& run, TrainResult so_far) {
  TrainResult result = conclude_run(run.job, run.start.out(), std::move(so_far), run.observer, run.reporter);
  run.start.settle(run.observer);
  return result;
}

TrainResult conclude_without_training(const TrainingRun& run) {
  run.observer.note("There is nothing left to train.");
  const RunFolder& out = run.start.out();
  const bool has_summary = is_present(out.summary()) && !run.job.options.overwrite;
  TrainResult earlier = has_summary ? read_train_result(JsonFields::load(out.summary())) : TrainResult{};
  if (earlier.finished && has_written_all(run)) return earlier;
  run.start.begin(run.recorded_options, std::nullopt, run.observer, run.reporter);
  run.start.end_training(false);
  return conclude(
      run, {.planned_host_bytes = is_present(out.plan()) ? JsonFields::load(out.plan()).integer("host_bytes", 0) : 0,
            .peak_host_bytes = earlier.peak_host_bytes,
            .compilations = earlier.compilations,
            .finished = true});
}

void warn_of_missing_exports(const TrainingRun& run, const TrainResult& result) {
  for (const FoldResult& fold : result.folds) {
    const auto number = static_cast<int32_t>(fold.fold);
    for (const std::string& part : run.job.options.exports) {
      const auto place_in = [&](const RunFolder& out) { return out.exports(run.job.folder_number(number)) / part; };
      const Path folder = place_in(run.start.out().settled());
      if (!fold.finished || part == "none" || is_present(folder) || is_present(place_in(run.start.out()))) continue;
      run.observer.warning(
          fmt::format("{} is not there, and the weights of a finished run or fold are not kept anywhere else.\nTo have "
                      "it, train that again with --overwrite.",
                      folder.string()));
    }
  }
}

// False if --max-time stopped them.
bool run_folds(const RunParts& parts, const RunExport& exporter, std::span<const int32_t> folds,
               const Backend& backend) {
  const TrainingJob& job = parts.job;
  for (const int32_t fold : folds) {
    if (fold != folds.front()) {
      obey_stop_request(fmt::format("starting fold {}", fold));
      if (parts.is_out_of_time(tokens_in(job.data.train, job.data.split(fold).valid))) return false;
      parts.learner.restart(job.source_of(fold), job.output_start(fold), fold);
      release_free_memory();
    }
    if (!run_fold(parts, exporter, fold, backend)) return false;
  }
  return true;
}

TrainResult train_folds(const TrainingRun& run, std::span<const int32_t> folds) {
  const TrainingJob& job = run.job;
  Backend& backend = *run.compute.backend;
  RunStart& start = run.start;
  const FileSizes sizes = file_sizes(job, backend.traits());
  const std::vector<PlanResult::Place> disk = disk_needs(job, sizes);
  if (sizes.spill > 0) SpillFile::check(job.options.spill_dir, sizes.spill);
  require_disk(disk, start.replaced(), start.earlier_run_bytes());
  const RunExport exporter(job, start.out());
  LearnerOptions options = job.learner;
  options.precedent = start.recorded_recipe();
  options.output_start = job.output_start(folds.front());
  if (backend.traits().compiles) run.observer.fact("compiling", "what the cache lacks; that can take minutes");
  Learner learner(backend, job.source_of(folds.front()), std::move(options));
  PlanResult plan = result_of(learner.plan(), job, backend);
  plan.disk = disk;
  report_plan(run, learner, plan);
  if (job.data.cross_validates) backend.hold_memory_steady();
  learner.load();

  obey_stop_request("starting");
  start.begin(run.recorded_options, learner.plan().recipe, run.observer, run.reporter);
  Manifest::of_run(start.out().path()).claim(start.out().plan());
  write_file(start.out().plan(), to_json(plan) + '\n');
  TimeForecast forecast(job, start, sizes, folds);
  const RunParts parts{job, start, sizes, learner, run.time_limit, forecast, run.observer, run.reporter};
  const bool finished = run_folds(parts, exporter, folds, backend);
  learner.dismiss();
  if (const Profile* profile = learner.profile()) report_profile(*profile, start.out(), run.observer);
  if (!finished) {
    run.observer.warning(fmt::format("--max-time has stopped the run, and its files are from what it has so far.\n{}",
                                     job.options.checkpointing.no_checkpoint
                                         ? "With --no-checkpoint, --resume keeps only the folds that have finished."
                                         : "The same command with --resume goes on."));
  }
  run.start.end_training(true);
  return conclude(run, {.expected_seconds = forecast.expected_seconds(),
                        .planned_host_bytes = plan.host_bytes,
                        .compilations = backend.compilations(),
                        .finished = finished});
}

}  // namespace

TrainResult carry_out(const TrainingRun& run) {
  RunRecord record = record_of(run.job, run.recorded_options);
  Ranks* ranks = run.compute.backend->ranks();
  if (ranks != nullptr) require_same_run(*ranks, run.job, record);
  run.start.compare(run.job, std::move(record));
  std::vector<int32_t> folds = run.job.wanted_folds();
  std::erase_if(folds, [&](int32_t fold) { return run.start.is_finished(fold); });
  if (ranks != nullptr)
    share_briefing(*ranks, {folds.empty() ? std::nullopt : std::optional(folds.front()), run.start.recorded_recipe()});
  TrainResult result = folds.empty() ? conclude_without_training(run) : train_folds(run, folds);
  warn_of_missing_exports(run, result);
  return result;
}

}  // namespace tightfit

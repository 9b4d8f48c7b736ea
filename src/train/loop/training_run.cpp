#include "train/loop/training_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/json.h"
#include "base/stop.h"
#include "io/spill_file.h"
#include "ranks/ranks.h"
#include "run_folder/run_folder.h"
#include "run_folder/summary.h"
#include "train/loop/merge_folds.h"
#include "train/loop/trainer.h"
#include "train/loop/worker_rank.h"
#include "train/resume/file_checks.h"
#include "train/resume/folder_changes.h"
#include "train/resume/resume_plan.h"
#include "train/resume/run_record.h"

namespace tightfit {
namespace {

// Whether a finished run's files are those that are now asked of it. A sample submission may have changed in place.
bool has_written_all(const TrainingJob& job, const RunFolder& out) {
  if (!job.settings.resume.resume_from.empty() || job.submission || out.is_staged() || !is_present(out.config()))
    return false;
  // A run of an earlier version has not stored its predictions for a blend.
  const bool stores_them =
      job.task().writes_predictions() && !job.task().tags_words() && !job.data.split(0).valid.empty();
  if (stores_them && !is_present(out.stored_predictions(Predicted::held_out))) return false;
  const Json earlier = Json::load(out.config());
  const Json now = job.config.options;
  return std::ranges::all_of(std::array{"by", "escape_formulas", "keep_columns", "sample_submission"},
                             [&](const char* key) { return earlier[key].dump() == now[key].dump(); });
}

// Warns of each export that is asked for now, and that an earlier command did not save.
TrainResult with_export_warnings(TrainResult result, const TrainingJob& job, const RunFolder& out, Observer& observer) {
  for (const FoldResult& fold : result.folds) {
    const std::optional<int32_t> number = job.folder_number(static_cast<int32_t>(fold.fold));
    for (const Path& part : {out.model(number), out.adapter(number)}) {
      const Path settled = out.settled().exports(number) / part.filename();
      if (!fold.finished || !job.settings.exports.has(part) || is_present(settled) || is_present(part)) continue;
      observer.warning(
          fmt::format("{} is not there, and the weights of a finished run or fold are not kept anywhere else.\nTo have "
                      "it, train that again with --overwrite.",
                      settled.string()));
    }
  }
  return result;
}

}  // namespace

TrainResult run_training(const TrainingJob& job, const EarlierRuns& earlier, FolderLock& lock, const Compute& compute,
                         TimeLimit& time_limit, Observer& observer, RunReporter& reporter) {
  RunRecord record = record_of(job);
  Ranks* ranks = compute.backend->ranks();
  if (ranks != nullptr) require_same_run(*ranks, job, record.fingerprint);
  const ResumePlan resume = plan_resume(earlier, std::move(record), job.wanted_folds);
  check_files(job, resume);
  if (ranks != nullptr) start_worker_ranks(*ranks, resume);

  std::optional<Trainer> trainer;
  TrainResult result;
  if (resume.folds_to_train.empty()) {
    observer.note("There is nothing left to train.");
    if (is_present(resume.out.summary()) && !earlier.settings.overwrite)
      result = read_train_result(JsonFields::load(resume.out.summary()));
    result.hidden_metrics = job.hidden_metrics();
    if (result.finished && has_written_all(job, resume.out))
      return with_export_warnings(result, job, resume.out, observer);
    create_out(earlier, lock);
    begin_run(resume, job, std::nullopt, observer, reporter);
    result = {.planned_host_bytes =
                  is_present(resume.out.plan()) ? JsonFields::load(resume.out.plan()).integer("host_bytes", 0) : 0,
              .peak_host_bytes = result.peak_host_bytes,
              .compilations = result.compilations,
              .finished = true,
              .peak_device_bytes = result.peak_device_bytes};
  } else {
    if (job.file_sizes.spill > 0) SpillFile::check(job.learner.spill_folder, job.file_sizes.spill);
    require_disk(disk_needs(job), resume.replaced, resume.earlier_run_bytes);
    if (compute.backend->traits().compiles)
      observer.fact("compiling", "the programs that are not cached yet, which can take minutes");
    trainer.emplace(job, resume, compute, time_limit, observer, reporter);
    if (job.teacher) job.teacher->predict(job.data, resume.folds_to_train, observer);
    trainer->load();
    obey_stop_request("starting");
    create_out(earlier, lock);
    result = trainer->train_all_folds();
  }
  end_training(resume, job, observer);
  result = merge_folds(job, resume.out, std::move(result), observer, reporter);
  settle_run(resume, observer);
  return with_export_warnings(result, job, resume.out, observer);
}

}  // namespace tightfit

#include "train/loop/trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/disks.h"
#include "base/sizes.h"
#include "base/stop.h"
#include "base/system.h"
#include "data/splits/split.h"
#include "learner/plan_wording.h"
#include "metrics/collapse.h"
#include "metrics/entities.h"
#include "plan/plan.h"
#include "run_folder/checkpoints.h"
#include "run_folder/fold_outcome.h"
#include "run_folder/manifest.h"
#include "run_folder/run_folder.h"
#include "runtime/profile.h"
#include "tightfit/tightfit.h"
#include "train/advice/advice.h"
#include "train/advice/curves.h"
#include "train/job/training_plan.h"
#include "train/job/workload_survey.h"
#include "train/loop/profile_files.h"
#include "train/resume/file_checks.h"
#include "train/resume/folder_changes.h"

namespace tightfit {
namespace {

void report_plan(const Plan& plan, const Compute& compute, Observer& observer) {
  std::string memory = fmt::format("{} of {}", format_bytes(plan.host_bytes()), format_bytes(compute.host_memory));
  if (compute.device_memory) {
    memory += fmt::format(" on the host, {} of {} on each device", format_bytes(plan.bytes()),
                          format_bytes(*compute.device_memory));
  }
  observer.fact("plan", memory);
  observer.fact("schedule", schedule_in_words(plan));
}

void report_disk(std::span<const PlanResult::Place> places, uint64_t earlier_run_bytes, Observer& observer) {
  constexpr int64_t kNoticeableBytes = 256 * kMebibyte;
  observer.fact("disk", disk_in_words(places, earlier_run_bytes));
  for (const PlanResult::Place& place : places) {
    if (place.bytes < kNoticeableBytes || !Disk(place.path).is_memory) continue;
    observer.warning(
        fmt::format("{} is kept in memory (tmpfs), so its {} take memory beyond the budget.\nName a folder on a disk.",
                    place.flag, format_bytes(place.bytes)));
  }
}

bool holds_a_finished_fold(const RunFolder& out, int32_t folds) {
  for (int32_t fold = 0; fold < folds; ++fold) {
    if (holds_finished_outcome(out.outcome(fold))) return true;
  }
  return false;
}

}  // namespace

Trainer::Trainer(const TrainingJob& job, const ResumePlan& resume, const Compute& compute, TimeLimit& time_limit,
                 Observer& observer, RunReporter& reporter)
    : job_(job),
      resume_(resume),
      backend_(*compute.backend),
      time_limit_(time_limit),
      observer_(observer),
      reporter_(reporter),
      exporter_(job, resume.out),
      learner_(backend_, job.model.of_fold(resume.folds_to_train.front()),
               job.learner_for(resume.folds_to_train.front(), resume.precedent)),
      evaluator_(learner_, job.task(), time_limit, observer),
      plan_(result_of(learner_.plan(), job, backend_)) {
  plan_.disk = disk_needs(job);
  report_plan(learner_.plan(), compute, observer);
  report_disk(plan_.disk, resume.earlier_run_bytes, observer);
}

void Trainer::load() {
  if (job_.data.cross_validates) backend_.hold_memory_steady();
  learner_.load();
}

TrainResult Trainer::train_all_folds() {
  begin_run(resume_, job_, learner_.plan().recipe, observer_, reporter_);
  Manifest::of_run(resume_.out.path()).claim(resume_.out.plan());
  write_file(resume_.out.plan(), to_json(plan_) + '\n');

  RunClock clock(job_, resume_, time_limit_, evaluator_, observer_);
  bool finished = train_fold(resume_.folds_to_train.front(), clock);
  for (const int32_t fold : std::span(resume_.folds_to_train).subspan(1)) {
    if (finished) obey_stop_request(fmt::format("starting fold {}", fold));
    finished = finished && !clock.is_out_of_time(tokens_in(job_.data.train, job_.data.split(fold).valid));
    if (!finished) break;
    learner_.restart(job_.model.of_fold(fold), job_.output_start(fold), fold);
    release_free_memory();
    finished = train_fold(fold, clock);
  }
  learner_.dismiss();

  if (const Profile* profile = learner_.profile()) report_profile(*profile, resume_.out, observer_);
  if (!finished) {
    observer_.warning(fmt::format("--max-time has stopped the run, and its files are from what it has so far.\n{}",
                                  job_.settings.checkpoints.saves
                                      ? "The same command with --resume continues it."
                                      : "With --no-checkpoint, --resume keeps only the folds that have finished."));
  }
  return {.expected_seconds = clock.expected_seconds(),
          .planned_host_bytes = plan_.host_bytes,
          .compilations = backend_.compilations(),
          .finished = finished,
          .peak_device_bytes = backend_.peak_device_bytes()};
}

bool Trainer::train_fold(int32_t number, RunClock& clock) {
  FoldSchedule fold = job_.fold(number);
  TrainingLoop loop(job_, resume_, fold, learner_, evaluator_, clock, observer_, reporter_);
  FoldResult& result = loop.progress().totals;
  std::vector<Outputs> logits;
  try {
    result.finished = loop.train();
    clock.saw_training_end(result.finished);
    if (result.finished || !holds_a_finished_fold(resume_.out, job_.data.folds.count))
      logits = export_and_predict(fold, loop);
  } catch (const Stopped& stop) {
    throw Stopped(std::string(stop.what()) + '\n' + loop.save_before_stopping());
  }
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  result.compilations = backend_.compilations();
  loop.write_or_save([&] {
    Manifest::of_run(resume_.out.path()).claim(resume_.out.outcome(number));
    FoldOutcome outcome{.result = result, .curves = curves_json(loop.progress().curves)};
    for (Outputs& table : logits) {
      outcome.logits.push_back(std::move(table.values));
      outcome.files.push_back(table.file);
    }
    write_outcome(resume_.out.outcome(number), outcome);
  });
  const Checkpoints checkpoints(resume_.checkpoint_folder, number);
  result.finished ? checkpoints.remove_all() : checkpoints.prune(0);
  return result.finished;
}

// The export comes before the other tables are predicted, so that a fault in them cannot cost the training.
std::vector<Outputs> Trainer::export_and_predict(FoldSchedule& fold, TrainingLoop& loop) {
  FoldResult& result = loop.progress().totals;
  Outputs held_out = loop.choose_weights();
  result.collapsed = collapses(fold, held_out, result.steps);
  if (result.collapsed && result.finished && job_.data.cross_validates)
    observer_.note(job_.about(fold.number, "The predictions have collapsed to a constant."));
  std::vector<Outputs> logits;
  logits.push_back(std::move(held_out));

  loop.make_room(job_.file_sizes.exports);
  // A run of format 1 may have begun in the place of its own --model. It cannot be resumed without that, so the
  // export then comes last.
  const bool in_place =
      reads_a_model_in(job_, resume_.out.model({})) || reads_a_model_in(job_, resume_.out.adapter({}));
  if (!in_place) export_fold(loop);
  for (const Dataset* table : job_.data.predicted_tables()) {
    const std::vector<uint32_t> rows = all_rows(table->tokens.rows());
    Outputs predicted = evaluator_.predict(*table, rows, "predicting");
    if (table->has_targets())
      (table == job_.data.further_valid() ? result.valid_metrics : result.test_metrics) =
          job_.task().score({table->targets, rows, predicted});
    logits.push_back(std::move(predicted));
  }
  if (!result.valid_metrics.empty())
    observer_.evaluated(job_.about(fold.number, "--valid"), job_.in_brief(result.valid_metrics));
  if (in_place && result.finished) export_fold(loop);
  if (in_place && !result.finished)
    observer_.warning("the model is not exported yet, since it would replace the one that --resume needs.");
  return logits;
}

bool Trainer::collapses(FoldSchedule& fold, const Outputs& held_out_logits, int64_t steps) const {
  const Task& task = job_.task();
  // A model that has hardly been trained varies little too, but in the right direction.
  const bool is_untrained = !may_have_collapsed(job_, steps);
  const auto shows_collapse = [&](const ScoredRows& set) {
    return is_untrained ? are_all_alike(set.outputs) : has_collapsed(set, task.activation());
  };
  const Targets& held_out = job_.data.held_out_table().targets;
  if (task.tags_words()) {
    // Its constant is to find no entity.
    const MetricsByValue types = task.score_by_target({held_out, fold.split.valid, held_out_logits});
    return !is_untrained && !types.empty() && !finds_an_entity({held_out, fold.split.valid, held_out_logits});
  }
  if (task.can_show_collapse(held_out, fold.split.valid))
    return shows_collapse({held_out, fold.split.valid, held_out_logits});

  // Some training rows stand in for the held-out ones. A run of a few steps is a trial, which that would only slow.
  constexpr size_t kStandInRows = 32;
  const Dataset& train = job_.data.train;
  const size_t seen =
      std::min<size_t>(fold.split.train.size(), fold.schedule.total_steps * fold.order.rows_of(0).size() / 2);
  std::vector<uint32_t> rows(std::min(kStandInRows, seen));
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = fold.split.train[i * fold.split.train.size() / rows.size()];
  return task.can_show_collapse(train.targets, rows) &&
         shows_collapse({train.targets, rows, evaluator_.predict(train, rows, "checking")});
}

void Trainer::export_fold(TrainingLoop& loop) {
  const FoldResult& result = loop.progress().totals;
  loop.write_or_save([&] { exporter_.save(learner_, result, observer_); });
  // `predict` would otherwise use a part that an earlier command exported.
  const std::optional<int32_t> fold = job_.folder_number(static_cast<int32_t>(result.fold));
  for (const Path& part : {resume_.out.model(fold), resume_.out.adapter(fold)}) {
    if (!job_.settings.exports.has(part)) Manifest::of_run(resume_.out.path()).remove_under(part);
  }
}

}  // namespace tightfit

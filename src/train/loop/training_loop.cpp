#include "train/loop/training_loop.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

#include "base/dtype.h"
#include "base/error.h"
#include "base/wording.h"
#include "data/tokens/dataset.h"
#include "data/tokens/example.h"
#include "io/state_file.h"
#include "learner/learner_options.h"
#include "tightfit/tightfit.h"
#include "train/advice/advice.h"
#include "train/job/workload_survey.h"

namespace tightfit {
namespace {

// The loss on the progress line is a mean over about this many steps.
constexpr int64_t kLossWindow = 20;
constexpr int64_t kMostSkippedInARow = 5;

}  // namespace

TrainingLoop::TrainingLoop(const TrainingJob& job, const ResumePlan& resume, FoldSchedule& fold, Learner& learner,
                           const Evaluator& evaluator, RunClock& clock, Observer& observer, RunReporter& reporter)
    : job_(job),
      resume_(resume),
      fold_(fold),
      learner_(learner),
      evaluator_(evaluator),
      clock_(clock),
      observer_(observer),
      checkpoints_(resume.checkpoint_folder, fold.number),
      steps_(job.training_steps(fold)),
      activity_(job.data.cross_validates ? fmt::format("training fold {}", fold.number) : "training"),
      progress_{.totals = {.fold = fold.number}} {
  const Json::Array unwritten = resume.continues ? restore_checkpoint() : Json::Array();
  reporter.fold_begins(resume.out, fold.number);
  log_.emplace(resume.out.log(), fold.number, progress_.log_lines,
               [&reporter](const JsonFields& line) { reporter.logged(line); });
  for (const Json& line : unwritten) log_->add_line({line, resume.out.log().string()});
}

Json::Array TrainingLoop::restore_checkpoint() {
  Json::Array unwritten;
  std::vector<CheckpointName> kept;
  if (const std::optional<SoundCheckpoint> checkpoint = checkpoints_.newest_sound(observer_)) {
    if (checkpoint->file->header().text("run", "") != resume_.record.id) {
      refuse("{}: is from another run.\nMove it away.", checkpoint->file->path().string());
    }
    progress_ = read_progress(checkpoint->file->header().object("progress"));
    const std::span<const Json> lines = checkpoint->file->header().list("unwritten_log");
    unwritten.assign(lines.begin(), lines.end());
    learner_.restore(*checkpoint->file);
    saved_step_ = steps();
    kept = checkpoints_.names();
    std::erase_if(kept, [&](CheckpointName name) { return name > checkpoint->name; });
    observer_.fact("resuming", job_.about(fold_.number, fmt::format("after step {} of {}", with_commas(steps()),
                                                                    with_commas(fold_.schedule.total_steps))));
  }
  checkpoints_.keep_only(kept, 0);
  const Path log = resume_.out.log();
  const int64_t had_lines = count_fold_lines(log, fold_.number);
  // The log may have lost some lines in a power cut.
  progress_.log_lines = std::min(progress_.log_lines, had_lines);
  take_fold_lines(log, fold_.number, log, progress_.log_lines);
  if (had_lines > 0 && steps() == 0 && !job_.settings.resume.overwrite)
    observer_.note(job_.about(fold_.number, "There is no checkpoint, so training starts again from step 1."));
  return unwritten;
}

bool TrainingLoop::is_over() const {
  const std::optional<int64_t>& patience = job_.settings.selection.patience;
  return steps() == fold_.schedule.total_steps || (patience && progress_.best.evaluations_since_gain >= *patience);
}

// Returns the step whose weights have to be kept on disk, or 0. The final weights need no copy, because the Learner
// still holds them.
int64_t TrainingLoop::waiting_step() const {
  const int64_t best = progress_.best.step;
  return !job_.settings.selection.keeps_best || (best == steps() && is_over()) ? 0 : best;
}

bool TrainingLoop::train() {
  const int64_t held_out_tokens = tokens_in(job_.data.held_out_table(), fold_.split.valid);
  const auto evaluate_if_due = [&] {
    if (fold_.evaluates_after(steps()) && progress_.evaluated_step < steps()) evaluate(false);
  };
  evaluate_if_due();
  since_last_step_ = since_last_save_ = {};
  for (bool first = true; !is_over(); first = false) {
    start_step();
    // The time limit knows nothing of this machine until a step has ended.
    finish_steps(first ? 0 : learner_.steps_ahead());
    write_or_save([&] { log_->check(); });
    const int64_t step = steps() + std::ssize(unfinished_);
    const bool saves = checkpoint_is_due(step);
    const bool late = clock_.is_out_of_time(held_out_tokens);
    const bool pauses = saves || late || fold_.evaluates_after(step) || clock_.forecast_is_due();
    if (!pauses && step < fold_.schedule.total_steps) continue;

    finish_steps(0);
    clock_.forecast_if_due();
    evaluate_if_due();
    // Weights that have stopped giving finite gradients must not replace a checkpoint from before that.
    if (saves && progress_.skipped_in_a_row == 0) save_checkpoint();
    if (!is_over() && (late || clock_.is_out_of_time(held_out_tokens))) {
      save_checkpoint();
      return false;
    }
    since_last_step_ = {};
  }
  write_or_save([&] { log_->check(); });
  return true;
}

void TrainingLoop::start_step() {
  const int64_t number = steps() + std::ssize(unfinished_);
  const std::span<const uint32_t> rows = fold_.order.rows_of(number);
  const std::span<const Example> examples = steps_->examples(rows, number / fold_.order.steps_per_epoch());
  int64_t tokens = 0;
  for (const Example& example : examples) tokens += std::ssize(example.ids);
  const double rate = fold_.schedule.at(number);
  held_out_logits_ = {};
  unfinished_.push_back({{.step = number + 1, .rate = rate, .tokens = tokens}, steps_->prior_loss(examples)});
  learner_.start_step({examples, number, rate, fold_.schedule.factor(number)});
}

void TrainingLoop::finish_steps(size_t left_unfinished, bool shows_progress) {
  FoldResult& totals = progress_.totals;
  while (unfinished_.size() > left_unfinished) {
    const StepResult result = learner_.finish_step();
    Unfinished step = unfinished_.front();
    unfinished_.pop_front();
    StepEntry& entry = step.entry;
    entry.loss = result.loss;
    entry.gradient_norm = result.gradient_norm;
    entry.skipped = result.skipped();
    entry.seconds = std::exchange(since_last_step_, {}).seconds();
    if (job_.learner.compute == DType::f16) entry.loss_scale = result.loss_scale;
    log_->add_step(entry);

    clock_.saw_step(fold_.number, entry);
    totals.steps = entry.step;
    totals.tokens += entry.tokens;
    totals.train_seconds += entry.seconds;
    count_skipped(entry);
    if (std::isfinite(entry.loss)) watch_loss(step);
    if (!shows_progress) continue;
    observer_.progress({activity_, "step", totals.steps, fold_.schedule.total_steps, totals.tokens,
                        totals.train_seconds, progress_.recent_loss});
  }
}

void TrainingLoop::count_skipped(const StepEntry& entry) {
  progress_.skipped_in_a_row = entry.skipped ? progress_.skipped_in_a_row + 1 : 0;
  if (!entry.skipped) return;
  const std::string remedy = fmt::format(
      "Try {}a lower --lr{}.", entry.loss_scale ? "--precision f32 (some models overflow f16), " : "",
      !job_.data.train.has_targets() ? " or a longer --warmup" : ", a longer --warmup, or labels on a smaller scale");
  if (progress_.skipped_in_a_row >= std::min(kMostSkippedInARow, fold_.schedule.total_steps)) {
    fail("{}: the gradient was NaN or infinite in {} in a row, so training has stopped.{}\n{}",
         job_.about(fold_.number, fmt::format("step {}", entry.step)), counted(progress_.skipped_in_a_row, "step"),
         saved_step_ > 0 ? fmt::format(" The checkpoint after step {} is intact.", saved_step_) : "", remedy);
  }
  if (++progress_.totals.skipped_steps == 1) {
    warn(fmt::format("step {} was skipped, since its gradient is NaN or infinite. The summary counts such steps.\n{}",
                     entry.step, remedy));
  }
}

void TrainingLoop::watch_loss(const Unfinished& step) {
  const StepEntry& entry = step.entry;
  progress_.recent_loss +=
      (entry.loss - progress_.recent_loss) / static_cast<double>(std::min(entry.step, kLossWindow));
  if (!step.prior_loss) return;
  progress_.curves.add_step(entry.loss, *step.prior_loss, fold_.schedule.total_steps);
  PriorWatch& watch = progress_.prior;
  if (!watch.add(entry.step, entry.loss, *step.prior_loss, fold_.schedule)) return;
  progress_.curves.has_stalled = true;
  // The model may yet learn, so this is not recorded. The advice at the end of the run takes its place.
  observer_.warning(job_.about(
      fold_.number, fmt::format("at step {}, the model is not learning: its loss is {:.4g}, and {} gives {:.4g}.\nIf "
                                "that lasts, check the text and label columns, or start again with {}.",
                                entry.step, watch.loss,
                                job_.task().is_regression() ? "always guessing the average label"
                                                            : "always guessing the class frequencies",
                                watch.prior_loss, flags_for_a_stall(job_))));
}

void TrainingLoop::warn(std::string_view text) {
  const std::string message = job_.about(fold_.number, text);
  observer_.warning(message);
  // A checkpoint from after the last step may hold it already.
  std::vector<std::string>& warnings = progress_.totals.warnings;
  if (std::ranges::count(warnings, message) == 0) warnings.push_back(message);
}

Metrics TrainingLoop::held_out_metrics() const {
  return job_.task().score({job_.data.held_out_table().targets, fold_.split.valid, held_out_logits_});
}

void TrainingLoop::evaluate(bool is_last) {
  const Dataset& table = job_.data.held_out_table();
  held_out_logits_ = evaluator_.predict(table, fold_.split.valid, "evaluating");
  const Metrics metrics = held_out_metrics();
  const FoldProgress before = progress_;
  progress_.evaluated_step = steps();
  const auto value_of = [&](const std::string& name) { return metrics.contains(name) ? metrics.at(name) : 0; };
  progress_.curves.add_evaluation({steps(), value_of("loss"), value_of(job_.settings.selection.metric)});
  const bool is_best = progress_.best.consider(steps(), metrics, job_.settings.selection.metric);
  // The table at the run's end has these figures, unless they are one fold's or earlier weights are kept.
  const bool is_final_score =
      (is_last || is_over()) && !job_.data.cross_validates && (is_best || !job_.settings.selection.keeps_best);
  if (!is_final_score) {
    observer_.evaluated(job_.about(fold_.number, fmt::format("validation after step {}", steps())),
                        job_.in_brief(metrics));
  }
  if (!is_last && is_best && waiting_step() > 0) {
    write_or_save([&] {
      try {
        store(checkpoints_.best_weights(steps()), Saved::weights, job_.file_sizes.best_weights,
              held_out_logits_.values);
      } catch (...) {
        // The checkpoint must not need these weights, so it is from before the evaluation.
        progress_ = before;
        throw;
      }
    });
  }
  log_->add_evaluation(steps(), metrics);
}

Outputs TrainingLoop::choose_weights() {
  FoldResult& totals = progress_.totals;
  totals.kept_step = steps();
  if (fold_.split.valid.empty()) return {};
  const Dataset& table = job_.data.held_out_table();
  if (progress_.evaluated_step < steps()) evaluate(true);
  if (is_over() && steps() < fold_.schedule.total_steps) {
    observer_.note(job_.about(fold_.number, fmt::format("--patience has ended training after step {}.", steps())));
  }
  const int64_t best = progress_.best.step;
  if (job_.settings.selection.keeps_best && best == 0) {
    warn(fmt::format(
        "the validation rows leave {} undefined, so the last weights are kept.\nPass another --metric, such as loss.",
        job_.settings.selection.metric));
  } else if (job_.settings.selection.keeps_best && best < steps()) {
    held_out_logits_ = {};
    StateReader file(checkpoints_.best_weights(best));
    learner_.restore(file);
    // A tagger's logits are too many to store with the weights, so they are computed again.
    const RowStarts starts = job_.task().tags_words() ? RowStarts() : job_.task().starts_of(table, fold_.split.valid);
    held_out_logits_ = {starts, file.read_floats(starts.total())};
    totals.kept_step = best;
    observer_.fact("kept", job_.about(fold_.number, fmt::format("the weights after step {}, which have the best {}",
                                                                best, job_.settings.selection.metric)));
  }
  if (held_out_logits_.rows() == 0) held_out_logits_ = evaluator_.predict(table, fold_.split.valid, "evaluating");
  totals.metrics = held_out_metrics();
  return std::move(held_out_logits_);
}

bool TrainingLoop::checkpoint_is_due(int64_t step) const {
  if (!job_.settings.checkpoints.saves) return false;
  if (const std::optional<int64_t>& every = job_.settings.checkpoints.save_every) return step % *every == 0;
  return since_last_save_.seconds() >= seconds_between_checkpoints(last_save_seconds_);
}

void TrainingLoop::save_checkpoint() try { write_checkpoint(); } catch (const std::exception& error) {
  fail("{}{}", error.what(), what_is_saved());
}

std::string TrainingLoop::what_is_saved() const {
  return saved_step_ > 0 ? fmt::format(" Then --resume continues after step {}.", saved_step_) : "";
}

// It writes at most once a step, so a fold that --max-time has stopped keeps the state from before `choose_weights`.
void TrainingLoop::write_checkpoint() {
  if (!job_.settings.checkpoints.saves || saved_step_ == steps()) return;
  const Stopwatch stopwatch;
  progress_.log_lines = log_->lines();
  store(checkpoints_.path_of({steps(), waiting_step()}), Saved::weights_and_moments, job_.file_sizes.checkpoint, {});
  saved_step_ = steps();
  last_save_seconds_ = stopwatch.seconds();
  since_last_save_ = {};
}

void TrainingLoop::store(const Path& file, Saved what, uint64_t bytes, std::span<const float> after) {
  const Stopwatch stopwatch;
  make_room(bytes);
  checkpoints_.claim(file);
  Json header = Json::Object{{"run", resume_.record.id}, {"progress", progress_json(progress_)}};
  if (!log_->unwritten().empty()) header.set("unwritten_log", log_->unwritten());
  learner_.store(file, std::move(header), what, after);
  checkpoints_.prune(waiting_step());
  clock_.saw_writing(bytes, stopwatch.seconds());
}

void TrainingLoop::write_or_save(const std::function<void()>& write) try { write(); } catch (const Stopped&) {
  throw;
} catch (const std::exception& fault) {
  std::string outlook;
  try {
    outlook = save_before_stopping();
  } catch (const std::exception&) {
    outlook = "No further checkpoint could be saved." + what_is_saved();
  }
  fail("{}\n{}", fault.what(), outlook);
}

std::string TrainingLoop::save_before_stopping() {
  if (!job_.settings.checkpoints.saves) return "With --no-checkpoint, the steps so far are not saved.";
  // Showing progress would obey a further request to stop, before the save.
  finish_steps(0, false);
  save_checkpoint();
  return fmt::format("A checkpoint is saved, and the same command with --resume{} continues after step {}.",
                     job_.settings.resume.overwrite ? " in place of --overwrite" : "", steps());
}

}  // namespace tightfit

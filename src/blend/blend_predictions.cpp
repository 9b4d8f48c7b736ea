#include "blend/blend_predictions.h"

#include <algorithm>
#include <cmath>

#include <tuple>
#include <utility>
#include "base/error.h"
#include "base/frames.h"
#include "base/quoted_tables.h"
#include "base/wording.h"
#include "blend/blend_folder.h"
#include "blend/common_table.h"
#include "data/cells/column_names.h"
#include "metrics/metrics.h"
#include "run_folder/blend_record.h"
#include "run_folder/manifest.h"
#include "tasks/registry.h"
#include "tuning/blend_weights.h"
#include "tuning/decision_tuning.h"

namespace tightfit {
namespace {

void require_held_out_predictions(const std::string& name) {
  const RunFolder run(name);
  if (is_present(run.stored_predictions(Predicted::held_out)) && is_present(run.config()) && is_present(run.summary()))
    return;
  if (!is_present(run.record()) || !is_present(run.config()))
    refuse(
        "{}: is not the folder of a trained run.\nName the --out of tightfit train, with its records/ folder. For a "
        "blend, name its runs.",
        name);
  const JsonFields config = JsonFields::load(run.config());
  if (config.text("task", "") == "tokens" || config.has("mask_rate"))
    refuse(
        "{}: only runs that give each row a class or a score can be blended.\nGive several taggers to predict as "
        "--model, or pass --merge.",
        name);
  if (!config.has("folds") && !config.has("valid") && config.number("valid_fraction", 0) == 0)
    refuse(
        "{}: held out no rows, so its weight cannot be fitted.\nGive the runs to predict as --model, which takes their "
        "plain mean.",
        name);
  refuse(
      "{}: has not stored its predictions.\nRun its train command again with --resume, which finishes it and stores "
      "them.",
      name);
}

std::optional<double> if_defined(double score) { return std::isnan(score) ? std::nullopt : std::optional(score); }

// Each is judged by the decisions that it would use, which are the tuned ones only if those are better.
std::string verdict_on(const BlendResult& result) {
  const auto merit = [&](std::optional<double> score, std::optional<double> plain) {
    if (!score) return -HUGE_VAL;
    return higher_is_better(result.metric) ? std::max(*score, plain.value_or(*score)) : -*score;
  };
  const auto merit_of_run = [&](const BlendResult::Run& run) { return merit(run.score, run.plain_score); };
  if (result.runs.size() < 2) return "";
  if (const auto only = std::ranges::find(result.runs, 1.0, &BlendResult::Run::weight); only != result.runs.end())
    return fmt::format("all the weight went to {}, so the blend predicts as that run does", only->name);
  const double own = merit(result.score, result.metrics.at(result.metric));
  const double equal = merit(result.equal_score, result.equal_plain_score);
  const BlendResult::Run& best = *std::ranges::max_element(result.runs, {}, merit_of_run);
  if (merit_of_run(best) > std::max(own, equal)) return best.name + " scores better alone";
  return equal > own && !result.has_equal_weights
             ? "the plain mean scores better; to use it, add --equal-weights --overwrite"
             : "";
}

class Blender {
 public:
  Blender(const BlendOptions& options, Observer& observer)
      : options_(options),
        observer_(observer),
        config_(JsonFields::load(RunFolder(options.runs.front()).config())),
        held_out_(CommonTable::of(options.runs, Predicted::held_out, observer).value()),
        task_(task_for(held_out_.first.targets.scheme())),
        valid_(CommonTable::of(options.runs, Predicted::valid, observer)),
        test_(CommonTable::of(options.runs, Predicted::test, observer)) {
    result_ = {.metric = task_->chosen_metric(options.metric.empty() ? config_.text("metric", "") : options.metric,
                                              held_out_.first.targets),
               .out = options.out,
               .has_equal_weights = options.equal_weights};
    if (options.runs.size() < 2 && !can_tune(held_out_.with(held_out_.logits.front()), result_.metric))
      refuse(
          "a blend needs at least two runs, or a --metric such as f1 to tune one run for.\nName another run, or pass "
          "--merge to average this run's folds into one model.");
    observer.fact("task", task_->description());
    observer.fact("rows", fmt::format("{} held out", with_commas(std::ssize(held_out_.rows))));
    open_sample();
  }

  void fit() {
    FittedBlend fitted = fit_blend({*task_, held_out_.with(held_out_.logits.front()), held_out_.first.keys,
                                    held_out_.logits, options_.equal_weights},
                                   result_.metric);
    weights_ = std::move(fitted.weights);
    honest_ = std::move(fitted.honest_logits);
    result_.metrics = task_->score(held_out_.with(honest_));
    if (!result_.metrics.contains(result_.metric))
      refuse("--metric: the held-out rows leave {} undefined.\nPass another, such as loss.", result_.metric);
    result_.decisions = std::move(fitted.decisions);
    if (result_.decisions) observer_.fact("decisions", tuning_in_words(*result_.decisions, labels()));
    result_.score = result_.decisions ? result_.decisions->tuned : result_.metrics.at(result_.metric);
    std::tie(result_.equal_score, result_.equal_plain_score) =
        scores_of(weighted_mean(*task_, held_out_.logits, std::vector<double>(weights_.size(), 1)));
    for (size_t run = 0; run < weights_.size(); ++run) {
      const auto [score, plain_score] = scores_of(held_out_.logits[run]);
      result_.runs.push_back({options_.runs[run], weights_[run], score, plain_score});
    }
    result_.verdict = verdict_on(result_);
  }

  BlendResult write(BlendFolder& out) {
    const bool has_folds = !held_out_.first.folds.empty();
    std::vector<BlendedRun> runs(weights_.size());
    for (size_t run = 0; run < runs.size(); ++run) runs[run] = {options_.runs[run], weights_[run]};
    Json::Object entries = {{std::string(kBlendKey), blend_json(options_.out, runs)},
                            {"metric", result_.metric},
                            {"submit", submit().empty() ? Json() : Json(submit())},
                            {"escape_formulas", options_.escape_formulas},
                            {"sample_submission", submission_ ? Json(sample_.string()) : Json()}};
    // These tell a reader how the tables are laid out.
    for (const char* key : {"task", "id", "folds", "valid"}) entries.emplace_back(key, config_.json()[key]);
    out.begin(entries);

    // The tables quote the runs' ids, so they are no more readable than what they are made from.
    std::vector<Path> sources = {sample_};
    for (const std::string& run : options_.runs) {
      for (const Predicted table : kPredicted) sources.push_back(RunFolder(run).stored_predictions(table));
    }
    std::erase_if(sources, [](const Path& file) { return !is_present(file) && !frame_named(file); });
    const QuotedTables quoted(std::move(sources));
    const RunFolder& files = out.files();
    write_table(out.claim(has_folds ? files.out_of_fold() : files.valid_predictions()), held_out_, honest_);
    if (valid_)
      result_.valid_metrics = write_and_score(out.claim(files.valid_predictions()), *valid_,
                                              weighted_mean(*task_, valid_->logits, weights_));
    if (test_) {
      const Outputs logits = weighted_mean(*task_, test_->logits, weights_);
      result_.test_metrics = write_and_score(out.claim(files.test_predictions()), *test_, logits);
      if (submission_) {
        TableWriter file(out.claim(files.submission()), options_.escape_formulas);
        submission_->write(file, logits,
                           result_.decisions ? Decisions::of(*result_.decisions, labels()).get() : nullptr, observer_);
      }
    }
    out.finish(result_);
    return result_;
  }

 private:
  const LabelScheme& labels() const { return held_out_.first.targets.scheme(); }
  std::string submit() const { return options_.submit.empty() ? config_.text("submit", "") : options_.submit; }

  // A run's submission holds classes or probabilities to suit that run's metric, so it is no guide under another.
  void require_the_same_kind() const {
    const std::string earlier = config_.text("metric", "");
    if (earlier == result_.metric || !Decisions(labels()).has_thresholds()) return;
    const bool had_classes = submit().empty() ? can_tune_decisions(labels(), earlier) : submit() == "class";
    if (had_classes == can_tune_decisions(labels(), result_.metric)) return;
    refuse(
        "--metric: {} scores {}, but the first run was set up for {}.\nSay which the submission should hold, with "
        "--submit class or --submit probability.",
        result_.metric, had_classes ? "probabilities" : "classes", had_classes ? "classes" : "probabilities");
  }

  // A run's own submission has the sample's columns and ids, and it moves with the run.
  void open_sample() {
    sample_ = options_.sample_submission;
    for (const std::string& name : options_.runs) {
      const Path own = RunFolder(name).submission();
      if (test_ && sample_.empty() && is_present(own) && Manifest::of_run(name).lists(own)) sample_ = own;
    }
    check_submit(options_.submit, sample_.native());
    if (sample_.empty()) return;
    if (options_.sample_submission.empty() && options_.submit.empty()) require_the_same_kind();
    if (!test_)
      refuse(
          "--sample-submission: not every run has predictions for a --test table.\nLeave it out, and give it to "
          "tightfit predict with the blend as --model.");
    const StoredPredictions& table = test_->first;
    Sample sample = task_->read_sample({.sample = sample_, .kind = submitted_kind(submit()), .metric = result_.metric},
                                       table.id_name);
    // Row numbers say nothing of the ids that a sample has under another name.
    if (!table.samples_ids &&
        (sample.best_of_group > 0 || folded_name(sample.columns[sample.id_column]) != folded_name(table.id_name)))
      refuse(
          "--sample-submission: the runs did not store its column {}.\nLeave it out, and give it to tightfit predict "
          "with the blend as --model.",
          in_quotes(sample.columns[sample.id_column]));
    const TableRequest request = {.path = "the runs' --test table"};
    submission_.emplace(std::move(sample), SubmittedTable{request, table.id_name, table.ids,
                                                          table.samples_ids ? &*table.samples_ids : &table.ids});
  }

  // The second score is the one without tuning, if the first is tuned.
  std::pair<std::optional<double>, std::optional<double>> scores_of(const Outputs& logits) const {
    const std::optional<DecisionResult> tuned =
        tune_decisions(*task_, held_out_.with(logits), held_out_.first.keys, result_.metric);
    if (tuned) return {if_defined(tuned->tuned), if_defined(tuned->plain)};
    return {if_defined(task_->score(held_out_.with(logits), result_.metric)), std::nullopt};
  }

  void write_table(const Path& path, const CommonTable& table, const Outputs& logits) const {
    const std::vector<int32_t>& folds = table.first.folds;
    PredictionFile file(path, options_.escape_formulas, table.first.id_name, task_->columns({}),
                        {.fold = !folds.empty()});
    for (const uint32_t row : table.rows) {
      const std::string fold = folds.empty() ? "" : std::to_string(folds[row]);
      const std::array<std::string_view, 1> cells = {fold};
      file.append(table.first.ids[row], logits.row(row), std::span(cells).first(folds.empty() ? 0 : 1), {});
    }
    file.commit(observer_);
    observer_.fact("saved", path.string());
  }

  Metrics write_and_score(const Path& path, const CommonTable& table, const Outputs& logits) const {
    write_table(path, table, logits);
    if (table.first.targets.rows() == 0) return {};
    Metrics metrics = task_->score(table.with(logits));
    add_tuned_score(*task_, table.with(logits), result_.decisions, metrics);
    return metrics;
  }

  const BlendOptions& options_;
  Observer& observer_;
  JsonFields config_;  // the first run's
  CommonTable held_out_;
  std::shared_ptr<const Task> task_;
  std::optional<CommonTable> valid_;
  std::optional<CommonTable> test_;
  Path sample_;
  std::optional<Submission> submission_;
  std::vector<double> weights_;
  Outputs honest_;  // of the held-out rows
  BlendResult result_;
};

}  // namespace

BlendResult blend_predictions(const BlendOptions& options, Observer& observer) {
  std::ranges::for_each(options.runs, require_held_out_predictions);
  BlendFolder out(options);
  for (const std::string& run : options.runs) {
    if (!JsonFields::load(RunFolder(run).summary()).flag("finished", true))
      observer.warning(
          fmt::format("{} has not finished, so the blend has only what it has learnt so far.\nIf you resume it, blend "
                      "the runs again.",
                      run));
  }
  Blender blender(options, observer);
  blender.fit();
  return blender.write(out);
}

}  // namespace tightfit

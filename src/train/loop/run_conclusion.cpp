#include "train/loop/run_conclusion.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/system.h"
#include "metrics/blend.h"
#include "metrics/metrics.h"
#include "run_folder/fold_outcome.h"
#include "train/loop/run_tables.h"

namespace tightfit {
namespace {

class Conclusion {
 public:
  Conclusion(const TrainingJob& job, const RunFolder& out, TrainResult& result, Observer& observer)
      : job_(job), out_(out), result_(result), observer_(observer), outputs_(job.data.outputs()) {}

  void gather_folds() {
    std::vector<Standing> standings;
    for (int32_t fold = 0; fold < job_.data.folds.count; ++fold) {
      const std::optional<FoldOutcome> outcome = read_outcome(out_.outcome(fold));
      if (!outcome) continue;
      const FoldResult& one = result_.folds.emplace_back(outcome->result);
      standings.push_back({one.finished, one.collapsed || outcome->logits.empty()});
      if (!outcome->logits.empty()) scored_.push_back(result_.folds.size() - 1);
      result_.steps += one.steps;
      result_.skipped_steps += one.skipped_steps;
      result_.tokens += one.tokens;
      result_.train_seconds += one.train_seconds;
      result_.warnings.insert(result_.warnings.end(), one.warnings.begin(), one.warnings.end());
    }
    const std::vector<bool> blended = worth_blending(standings);
    for (size_t i = 0; i < blended.size(); ++i) result_.folds[i].blended = blended[i];
    if (std::ranges::any_of(result_.folds, &FoldResult::finished))
      std::erase_if(scored_, [&](size_t index) { return !result_.folds[index].finished; });
  }

  void say_what_is_blended() {
    if (!job_.data.cross_validates) return;
    std::vector<int64_t> blended;
    std::vector<int64_t> collapsed;
    for (const FoldResult& fold : result_.folds) {
      if (fold.blended) blended.push_back(fold.fold);
      if (fold.collapsed) collapsed.push_back(fold.fold);
    }
    observer_.fact("folds", fmt::format("the mean is of {} of the {}: {}", blended.size(), job_.data.folds.count,
                                        fmt::join(blended, ", ")));
    if (collapsed.empty()) return;
    result_.warnings.push_back(collapsed == blended
                                   ? "every fold has collapsed, so their mean is a constant too.\nTrain again with "
                                     "another --lr or for more steps."
                                   : fmt::format("the mean of the folds leaves out those that have collapsed: {}. "
                                                 "Their rows are still in oof.csv and in its "
                                                 "metrics.\nTrain those into another --out with a lower --lr, and give "
                                                 "predict the folders of all the sound folds.",
                                                 fmt::join(collapsed, ", ")));
    observer_.warning(result_.warnings.back());
  }

  // Each table that every fold has predicted.
  void blend_tables() {
    size_t number = 0;
    for (const Dataset* table : job_.data.predicted_tables()) {
      ++number;
      const std::vector<uint32_t> rows = all_rows(table->tokens.rows());
      Blend blend(job_.data.labels().task, outputs_);
      for (const size_t index : scored_) {
        if (result_.folds[index].blended) blend.add(logits_of(index, number, rows.size()));
      }
      const std::vector<float> logits = blend.take();
      if (logits.empty()) continue;
      if (table == job_.data.further_valid()) {
        write_and_score({*table, rows, logits}, result_.valid_metrics, result_.valid_metrics_by,
                        result_.valid_metrics_by_target);
      } else {
        write_and_score({*table, rows, logits}, result_.test_metrics, result_.test_metrics_by,
                        result_.test_metrics_by_target);
        submit(logits);
      }
    }
  }

  // Every held-out row, with the logits of the fold that did not train on it.
  void join_held_out(std::vector<uint32_t>& rows, std::vector<float>& logits) {
    const TrainingData& data = job_.data;
    for (const size_t index : scored_) {
      const std::vector<uint32_t> own = data.split(static_cast<int32_t>(result_.folds[index].fold)).valid;
      rows.insert(rows.end(), own.begin(), own.end());
    }
    if (rows.empty()) return;
    std::ranges::sort(rows);
    if (scored_.size() == 1) {
      logits = logits_of(scored_[0], 0, rows.size());
    } else {
      logits.resize(rows.size() * outputs_);
      for (const size_t index : scored_) scatter(index, rows, logits);
    }
    if (data.masking) {
      result_.metrics = result_.folds.front().metrics;
      return;
    }
    write_and_score({data.held_out_table(), rows, logits}, result_.metrics, result_.metrics_by,
                    result_.metrics_by_target);
    if (data.cross_validates) observer_.evaluated("out of fold", result_.metrics);
  }

 private:
  void submit(std::span<const float> logits) {
    const auto is_sound = [&](size_t index) { return !result_.folds[index].collapsed; };
    if (std::ranges::any_of(scored_, is_sound)) return write_run_submission(out_, job_, logits, observer_);
    if (!job_.submission) return;
    result_.warnings.emplace_back(
        "no submission is written, since the predictions have collapsed to a constant.\nTrain again with another --lr "
        "or for more steps.");
    observer_.warning(result_.warnings.back());
  }

  std::vector<float> logits_of(size_t index, size_t table, size_t rows) const {
    const Path file = out_.outcome(static_cast<int32_t>(result_.folds[index].fold));
    std::optional<FoldOutcome> outcome = read_outcome(file, table);
    if (!outcome || table >= outcome->logits.size() || outcome->logits[table].size() != rows * outputs_) {
      refuse("{}: is not from this run.\nRemove it and pass --resume, to train that fold again.", file.string());
    }
    return std::move(outcome->logits[table]);
  }

  void scatter(size_t index, std::span<const uint32_t> rows, std::span<float> logits) const {
    const std::vector<uint32_t> own = job_.data.split(static_cast<int32_t>(result_.folds[index].fold)).valid;
    const std::vector<float> own_logits = logits_of(index, 0, own.size());
    for (size_t i = 0; i < own.size(); ++i) {
      const auto place = static_cast<size_t>(std::ranges::lower_bound(rows, own[i]) - rows.begin());
      std::ranges::copy(std::span(own_logits).subspan(i * outputs_, outputs_),
                        logits.subspan(place * outputs_).begin());
    }
  }

  void write_and_score(const PredictedRows& predicted, Metrics& metrics, MetricsByValue& metrics_by,
                       MetricsByValue& metrics_by_target) const {
    write_run_table(out_, job_, predicted, observer_);
    if (!predicted.table.has_targets()) return;
    metrics = compute_metrics(predicted.table.targets, predicted.rows, predicted.logits);
    metrics_by = compute_metrics_by(predicted.table, job_.options.columns.by, predicted.rows, predicted.logits);
    metrics_by_target = compute_metrics_by_target(predicted.table.targets, predicted.rows, predicted.logits);
  }

  const TrainingJob& job_;
  const RunFolder& out_;
  TrainResult& result_;
  Observer& observer_;
  size_t outputs_;
  std::vector<size_t> scored_;  // the places in the result of the folds whose predictions count
};

}  // namespace

TrainResult conclude_run(const TrainingJob& job, const RunFolder& out, TrainResult result, Observer& observer,
                         RunReporter& reporter) {
  result.warnings = job.warnings;
  Conclusion conclusion(job, out, result, observer);
  conclusion.gather_folds();
  conclusion.say_what_is_blended();
  conclusion.blend_tables();
  std::vector<uint32_t> rows;
  std::vector<float> logits;
  conclusion.join_held_out(rows, logits);

  const auto note_peak = [&] {
    result.peak_host_bytes = std::max<int64_t>(result.peak_host_bytes, peak_resident_bytes());
  };
  note_peak();
  reporter.conclude(out, {job, result, rows, logits});
  note_peak();
  write_file(out.summary(), to_json(result) + '\n');
  return result;
}

}  // namespace tightfit

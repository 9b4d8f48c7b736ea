#include "train/loop/merge_folds.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include <map>
#include "base/error.h"
#include "base/system.h"
#include "data/cells/string_list.h"
#include "data/splits/split.h"
#include "metrics/blend.h"
#include "run_folder/fold_outcome.h"
#include "train/advice/advice.h"
#include "train/advice/curves.h"
#include "train/loop/prediction_tables.h"
#include "train/loop/run_review.h"
#include "tuning/decision_tuning.h"
#include "tuning/parts.h"

namespace tightfit {
namespace {

class FoldMerger {
 public:
  FoldMerger(const TrainingJob& job, const RunFolder& out, TrainResult& result, Observer& observer)
      : job_(job), out_(out), result_(result), observer_(observer), task_(job.task()) {}

  void gather_folds() {
    std::vector<FoldStatus> statuses;
    for (int32_t fold = 0; fold < job_.data.folds.count; ++fold) {
      const std::optional<FoldOutcome> outcome = read_outcome(out_.outcome(fold));
      if (!outcome) continue;
      const FoldResult& one = result_.folds.emplace_back(outcome->result);
      curves_.push_back(read_curves({outcome->curves, out_.outcome(fold).string()}));
      statuses.push_back({one.finished, one.collapsed || outcome->logits.empty()});
      if (!outcome->logits.empty()) scored_.push_back(result_.folds.size() - 1);
      result_.steps += one.steps;
      result_.skipped_steps += one.skipped_steps;
      result_.tokens += one.tokens;
      result_.train_seconds += one.train_seconds;
      result_.warnings.insert(result_.warnings.end(), one.warnings.begin(), one.warnings.end());
    }
    const std::vector<bool> blended = worth_blending(statuses);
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
    const int32_t all = job_.data.folds.count;
    observer_.fact("folds", std::ssize(blended) == all ? fmt::format("predictions average all {} folds", all)
                            : blended.size() == 1
                                ? fmt::format("predictions come from fold {} alone, of {} folds", blended.front(), all)
                                : fmt::format("predictions average {} of the {} folds: {}", blended.size(), all,
                                              fmt::join(blended, ", ")));
    // If all have collapsed, the advice says why.
    if (collapsed.empty() || collapsed == blended) return;
    result_.warnings.push_back(
        fmt::format("the average leaves out the folds whose predictions have collapsed to a constant: {}. Their rows "
                    "are still in oof.csv and in its "
                    "metrics.\nTrain those into another --out with {}, and give predict the folders of all the folds "
                    "that did not collapse.",
                    fmt::join(collapsed, ", "), flags_for_a_stall(job_)));
    observer_.warning(result_.warnings.back());
  }

  // Averages the folds' predictions of each table that all of them have predicted.
  void blend_tables() {
    size_t number = 0;
    for (const Dataset* table : job_.data.predicted_tables()) {
      ++number;
      const std::vector<uint32_t> rows = all_rows(table->tokens.rows());
      Blend blend(task_.activation(), task_.width());
      for (const size_t index : scored_) {
        if (result_.folds[index].blended) blend.add(logits_of(index, number, task_.starts_of(*table, rows)));
      }
      const Outputs logits = blend.take();
      if (logits.rows() == 0) continue;
      if (table == job_.data.further_valid()) {
        write_and_score(*table, rows, logits, result_.valid_metrics, result_.valid_metrics_by,
                        result_.valid_metrics_by_target);
      } else {
        write_and_score(*table, rows, logits, result_.test_metrics, result_.test_metrics_by,
                        result_.test_metrics_by_target);
        submit(logits);
      }
    }
  }

  // Gives every held-out row, with the logits of the fold that did not train on it.
  std::pair<std::vector<uint32_t>, Outputs> join_held_out() {
    const Dataset& table = job_.data.held_out_table();
    std::vector<uint32_t> rows;
    for (const size_t index : scored_) std::ranges::copy(held_out_by(index), std::back_inserter(rows));
    if (rows.empty()) return {};
    std::ranges::sort(rows);

    Outputs logits = scored_.size() == 1  ? logits_of(scored_[0], 0, task_.starts_of(table, rows))
                     : task_.tags_words() ? joined_on_disk(rows)
                                          : joined_in_memory(rows);

    write_and_score(table, rows, logits, result_.metrics, result_.metrics_by, result_.metrics_by_target);
    const ScoredRows set{table.targets, rows, logits};
    const std::string& metric = job_.settings.selection.metric;
    if (table.has_targets() && can_tune(set, metric))
      result_.decisions = tune_decisions(task_, set, keys_of(table, rows), metric);
    if (result_.decisions) observer_.fact("decisions", tuning_in_words(*result_.decisions, set.scheme()));
    return {std::move(rows), std::move(logits)};
  }

  void review(const ScoredRows& held_out) {
    std::vector<ScoredFold> folds;
    folds.reserve(scored_.size());
    for (const size_t index : scored_) folds.push_back({result_.folds[index], curves_[index]});
    review_run(job_, folds, held_out, result_, observer_);
  }

 private:
  Outputs joined_in_memory(std::span<const uint32_t> rows) const {
    const Dataset& table = job_.data.held_out_table();
    Outputs logits{task_.starts_of(table, rows)};
    for (const size_t index : scored_) {
      const std::vector<uint32_t> own = held_out_by(index);
      const Outputs own_logits = logits_of(index, 0, task_.starts_of(table, own));
      for (size_t i = 0; i < own.size(); ++i) {
        const auto place = static_cast<size_t>(std::ranges::lower_bound(rows, own[i]) - rows.begin());
        std::ranges::copy(own_logits.row(i), logits.of_rows(place, place + 1).begin());
      }
    }
    return logits;
  }

  // Each fold has its rows in ascending order, so they are merged by taking the next of one fold at a time.
  Outputs joined_on_disk(std::span<const uint32_t> rows) const {
    std::map<int64_t, std::pair<Outputs, size_t>> folds;
    for (const size_t index : scored_)
      folds[result_.folds[index].fold].first =
          logits_of(index, 0, task_.starts_of(job_.data.train, held_out_by(index)));
    Outputs logits = Outputs::on_disk();
    for (const uint32_t row : rows) {
      auto& [own, taken] = folds.at(job_.data.folds.of_row[row]);
      logits.append(own.row(taken++));
      own.last_read = std::vector<float>();
    }
    return logits;
  }

  void submit(const Outputs& logits) {
    const auto is_sound = [&](size_t index) { return !result_.folds[index].collapsed; };
    if (std::ranges::any_of(scored_, is_sound))
      return write_run_submission(out_, job_, logits, result_.decisions, observer_);
    if (!job_.submission) return;
    result_.warnings.push_back(fmt::format("no submission is written, since every row has the same prediction.\n{}",
                                           result_.finished
                                               ? fmt::format("Train again with {}.", flags_for_a_stall(job_))
                                               : "Continue the run with --resume."));
    observer_.warning(result_.warnings.back());
  }

  std::vector<uint32_t> held_out_by(size_t index) const {
    return job_.data.split(static_cast<int32_t>(result_.folds[index].fold)).valid;
  }

  Outputs logits_of(size_t index, size_t table, const RowStarts& starts) const {
    const Path file = out_.outcome(static_cast<int32_t>(result_.folds[index].fold));
    const std::shared_ptr<ScratchFile> on_disk = task_.no_outputs().file;
    std::optional<FoldOutcome> outcome = read_outcome(file, table, on_disk.get());
    if (!outcome || table >= outcome->logits.size() ||
        (on_disk ? on_disk->size() / sizeof(float) : outcome->logits[table].size()) != starts.total()) {
      refuse("{}: is not from this run.\nRemove it and pass --resume, to train that fold again.", file.string());
    }
    return {starts, std::move(outcome->logits[table]), on_disk};
  }

  void write_and_score(const Dataset& table, std::span<const uint32_t> rows, const Outputs& logits, Metrics& metrics,
                       MetricsByValue& metrics_by, MetricsByValue& metrics_by_target) const {
    if (task_.writes_predictions()) write_run_table(out_, job_, table, rows, logits, observer_);
    if (table.request.labels_optional && !table.has_targets()) return;
    const ScoredRows set{table.targets, rows, logits};
    metrics = task_.score(set);
    add_tuned_score(task_, set, result_.decisions, metrics);
    metrics_by_target = task_.score_by_target(set);
    if (const StringList* cells = table.other(job_.settings.data.tables.columns.by)) {
      Categories categories(table.request.path.string());
      categories.append(*cells);
      metrics_by = task_.score_by(set, categories);
    }
  }

  const TrainingJob& job_;
  const RunFolder& out_;
  TrainResult& result_;
  Observer& observer_;
  const Task& task_;
  std::vector<Curves> curves_;  // of each of `result_.folds`
  std::vector<size_t> scored_;  // indices in `result_.folds` of the folds whose predictions count
};

}  // namespace

TrainResult merge_folds(const TrainingJob& job, const RunFolder& out, TrainResult result, Observer& observer,
                        RunReporter& reporter) {
  result.warnings = job.warnings;
  result.hidden_metrics = job.hidden_metrics();
  FoldMerger merger(job, out, result, observer);
  merger.gather_folds();
  merger.say_what_is_blended();
  const auto [rows, logits] = merger.join_held_out();
  merger.blend_tables();

  const ScoredRows held_out{job.data.held_out_table().targets, rows, logits};
  merger.review(held_out);
  const auto note_peak = [&] {
    result.peak_host_bytes = std::max<int64_t>(result.peak_host_bytes, peak_resident_bytes());
  };
  note_peak();
  reporter.conclude(out, {job, result, held_out});
  note_peak();
  write_file(out.summary(), to_json(result) + '\n');
  return result;
}

}  // namespace tightfit

#include "api/run_ending.h"

#include <fmt/format.h>

#include <algorithm>

#include "predict/given_texts.h"
#include "run_folder/run_folder.h"
#include "train/advice/advice.h"

namespace tightfit {
namespace {

// An unfinished fold counts only if no fold has finished, as in the metrics.
int64_t rows_in_the_score(const TrainingJob& job, const TrainResult& result) {
  const bool any_finished = std::ranges::any_of(result.folds, &FoldResult::finished);
  const Targets& targets = job.data.held_out_table().targets;
  const auto is_scored = [&](uint32_t row) {
    return targets.rows() == 0 || (targets.is_scored(row) && targets.has_a_label(row));
  };
  int64_t rows = 0;
  for (const FoldResult& fold : result.folds) {
    if (!fold.metrics.empty() && (fold.finished || !any_finished))
      rows += std::ranges::count_if(job.data.split(static_cast<int32_t>(fold.fold)).valid, is_scored);
  }
  return rows;
}

std::optional<int64_t> first_fold_left(const TrainingJob& job, const TrainResult& result) {
  for (int64_t number = 0; job.data.cross_validates && number < job.data.folds.count; ++number) {
    const auto fold = std::ranges::find(result.folds, number, &FoldResult::fold);
    if (fold == result.folds.end() || !fold->finished) return number;
  }
  return std::nullopt;
}

void list_files(const TrainingJob& job, const TrainResult& result, const RunFolder& out, RunEnding& ending) {
  for (const char* part : {"model", "adapter"}) {
    const bool is_saved = std::ranges::any_of(result.folds, [&](const FoldResult& fold) {
      return is_present(out.exports(job.folder_number(static_cast<int32_t>(fold.fold))) / part);
    });
    if (is_saved) ending.files.push_back(fmt::format("{}{}/", job.data.cross_validates ? "fold-*/" : "", part));
    ending.has_model |= is_saved;
  }
  for (const Path& file :
       {out.report(), out.out_of_fold(), out.valid_predictions(), out.test_predictions(), out.submission()}) {
    if (is_present(file)) ending.files.push_back(file.filename().string());
  }
}

int64_t texts_for_a_row(const TrainingJob& job) {
  if (job.data.special_ids) return 0;
  const ModelRecord record = {.labels = job.data.labels()};
  return std::ssize(TextLayout(record, job.settings.data.tables.columns).columns());
}

}  // namespace

RunEnding ending_of(const TrainingJob& job, const TrainResult& result) {
  const RunFolder settled(job.settings.resume.out);
  const RunFolder out =
      !result.finished && is_present(settled.replacement().summary()) ? settled.replacement() : settled;
  RunEnding ending = {.metric = job.settings.selection.metric,
                      .cross_validates = job.data.cross_validates,
                      .held_out_rows = rows_in_the_score(job, result),
                      .loses_to_baseline = is_behind_baseline(job, result),
                      .folder = out.path().string(),
                      .fold_left = first_fold_left(job, result),
                      .texts_per_row = texts_for_a_row(job)};
  list_files(job, result, out, ending);
  return ending;
}

}  // namespace tightfit

#include "train/loop/run_tables.h"

#include <utility>

#include "base/error.h"
#include "base/quoted_tables.h"
#include "outputs/prediction_file.h"
#include "run_folder/manifest.h"

namespace tightfit {
namespace {

// Lists the file, and gives the tables whose rows it will quote.
std::vector<Path> claim_for(const RunFolder& out, const Path& file, const Dataset& table) {
  Manifest::of_run(out.path()).claim(file);
  return table.request.paths();
}

void write_predictions(const Path& path, const TrainingJob& job, const PredictedRows& predicted, bool with_folds,
                       Observer& observer) {
  const Dataset& table = predicted.table;
  FurtherColumns further = {.fold = with_folds,
                            .kept = kept_columns(job.options.columns.keep, table.request, table.id_name)};
  std::erase_if(further.kept, [&](const std::string& name) { return table.other(name) == nullptr; });
  PredictionFile file(path, table.id_name, job.data.labels(), {.escapes_formulas = job.options.escape_formulas},
                      further);
  const size_t outputs = job.data.labels().outputs();
  std::vector<std::string_view> cells;
  cells.reserve(1 + further.kept.size());
  for (size_t i = 0; i < predicted.rows.size(); ++i) {
    const uint32_t row = predicted.rows[i];
    const std::string fold = with_folds ? std::to_string(job.data.folds.of_row[row]) : "";
    cells.assign(with_folds ? 1 : 0, fold);
    for (const std::string& name : further.kept) cells.push_back((*table.other(name))[row]);
    file.append(table.ids[row], predicted.logits.subspan(i * outputs, outputs), cells);
  }
  file.commit(observer);
}

}  // namespace

void check_submission_flags(const TrainOptions& options) {
  check_submit(options.submit, options.sample_submission);
  if (!options.sample_submission.empty() && options.test.empty())
    refuse("--sample-submission: there is no table to predict.\nPass --test FILE too.");
}

void write_run_table(const RunFolder& out, const TrainingJob& job, const PredictedRows& predicted, Observer& observer) {
  const TrainingData& data = job.data;
  const bool is_test = data.test && &predicted.table == &*data.test;
  const bool out_of_fold = data.cross_validates && &predicted.table == &data.train;
  const Path path = is_test ? out.test_predictions() : out_of_fold ? out.out_of_fold() : out.valid_predictions();
  const QuotedTables quoted(claim_for(out, path, predicted.table));
  write_predictions(path, job, predicted, out_of_fold, observer);
}

void write_run_submission(const RunFolder& out, const TrainingJob& job, std::span<const float> logits,
                          Observer& observer) {
  if (!job.submission) return;
  std::vector<Path> tables = claim_for(out, out.submission(), job.data.test.value());
  tables.emplace_back(job.options.sample_submission);
  const QuotedTables quoted(std::move(tables));
  TableWriter file(out.submission(), job.options.escape_formulas);
  job.submission->write(file, logits, observer);
}

}  // namespace tightfit

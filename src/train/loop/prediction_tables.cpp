#include "train/loop/prediction_tables.h"

#include <utility>

#include "base/quoted_tables.h"
#include "outputs/prediction_file.h"
#include "outputs/table_writer.h"
#include "run_folder/manifest.h"
#include "tuning/stored_predictions.h"

namespace tightfit {
namespace {

// Lists the file in the manifest, and returns the tables whose rows it will quote.
std::vector<Path> claim_for(const RunFolder& out, const Path& file, const Dataset& table) {
  Manifest::of_run(out.path()).claim(file);
  return table.request.paths();
}

}  // namespace

void write_run_table(const RunFolder& out, const TrainingJob& job, const Dataset& table, std::span<const uint32_t> rows,
                     const Outputs& logits, Observer& observer) {
  const TrainingData& data = job.data;
  const bool is_test = data.test && &table == &*data.test;
  const bool with_folds = data.cross_validates && &table == &data.train;
  const Path path = is_test ? out.test_predictions() : with_folds ? out.out_of_fold() : out.valid_predictions();
  const QuotedTables quoted(claim_for(out, path, table));

  FurtherColumns further = {.fold = with_folds,
                            .kept = kept_columns(job.settings.data.tables.columns.keep, table.request, table.id_name)};
  std::erase_if(further.kept, [&](const std::string& name) { return table.other(name) == nullptr; });
  PredictionFile file(path, job.settings.escapes_formulas, table.id_name, job.task().columns({}), further);
  std::vector<std::string_view> cells;
  cells.reserve(1 + further.kept.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::string fold = with_folds ? std::to_string(data.folds.of_row[rows[i]]) : "";
    cells.assign(with_folds ? 1 : 0, fold);
    for (const std::string& name : further.kept) cells.push_back((*table.other(name))[rows[i]]);
    file.append(table.ids[rows[i]], logits.row(i), cells,
                job.task().tags_words() ? table.words.text(rows[i]) : TaggedText());
  }
  file.commit(observer);

  if (job.task().tags_words()) return;
  const Path stored = out.stored_predictions(is_test                          ? Predicted::test
                                             : &table == data.further_valid() ? Predicted::valid
                                                                              : Predicted::held_out);
  const std::optional<StringList> samples_ids =
      is_test && job.submission ? std::optional(job.submission->ids_in_table_order()) : std::nullopt;
  Manifest::of_run(out.path()).claim(stored);
  store_predictions(stored,
                    {table, rows, logits, with_folds ? std::span(data.folds.of_row) : std::span<const int32_t>(),
                     samples_ids ? &*samples_ids : nullptr});
}

void write_run_submission(const RunFolder& out, const TrainingJob& job, const Outputs& logits,
                          const std::optional<DecisionResult>& tuned, Observer& observer) {
  if (!job.submission) return;
  std::vector<Path> tables = claim_for(out, out.submission(), job.data.test.value());
  tables.emplace_back(job.settings.submission->sample);
  const QuotedTables quoted(std::move(tables));
  TableWriter file(out.submission(), job.settings.escapes_formulas);
  job.submission->write(file, logits, tuned ? Decisions::of(*tuned, job.data.labels()).get() : nullptr, observer);
}

}  // namespace tightfit

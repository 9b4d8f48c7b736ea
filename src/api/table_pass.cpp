#include "api/table_pass.h"

#include <algorithm>

#include "api/devices.h"
#include "api/text_predictor.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "base/system.h"
#include "base/wording.h"
#include "data/dialect.h"
#include "data/targets.h"
#include "train/run_folder.h"

namespace tightfit {
namespace {

constexpr size_t kCheckedChunkRows = 1024;

struct Survey {
  int64_t rows = 0;
  LongestRow longest;
};

Survey check_rows(const TableRequest& request, const LabelScheme& labels) {
  RowSource source(request);
  int64_t rows = 0;
  for (RowChunk chunk; source.next(chunk, kCheckedChunkRows);) {
    if (source.has_labels()) Targets(labels).append(chunk.labels);
    rows += static_cast<int64_t>(chunk.rows());
  }
  return {rows, source.longest()};
}

std::vector<std::string_view> views_of(const StringList& strings) {
  std::vector<std::string_view> views(strings.size());
  for (size_t i = 0; i < views.size(); ++i) views[i] = strings[i];
  return views;
}

}  // namespace

TableRequest request_for(const ModelRecord& record, const Path& data, const Columns& columns) {
  const bool as_in_run = columns.text.empty();
  if (as_in_run && !record.from_run) {
    refuse("--text is missing, and this model does not record its columns.\nPass --text COL.");
  }
  if (!as_in_run && record.from_run && columns.text.size() != record.text.size()) {
    refuse("--text: this model was trained on {}.\nName {}.", quoted_list(record.text),
           counted(std::ssize(record.text), "column"));
  }
  return {.path = data,
          // A run's numbered columns mean nothing in a table with a header.
          .header = !(columns.no_header || (as_in_run && record.no_header)),
          .text = as_in_run ? record.text : columns.text,
          .id = columns.id.empty() ? record.id : columns.id,
          .id_optional = columns.id.empty()};
}

LabelScheme labels_for(const ModelRecord& record, const Columns& columns) {
  LabelScheme labels = record.labels;
  if (columns.label.empty()) return labels;
  const bool one_column_of_classes = labels.task == Task::multiclass && columns.label.size() == 1;
  if (columns.label.size() != labels.outputs() && !one_column_of_classes) {
    refuse("--label: names {}, and the model gives {}.\nName a column for each, in that order.",
           counted(std::ssize(columns.label), "column"), quoted_list(labels.output_names()));
  }
  // Taken by position, the model's own names in another order would score each output against the wrong column.
  if (columns.label != labels.output_names() && std::ranges::is_permutation(columns.label, labels.output_names())) {
    refuse("--label: the model gives these in another order.\nName them as {}.", quoted_list(labels.output_names()));
  }
  labels.columns = columns.label;
  return labels;
}

PassResult run_table_pass(const TablePass& pass, RowSource& source, Observer& observer,
                          const std::function<void(const RowChunk&, std::span<const float>)>& consume) {
  const TableRequest& request = source.request();
  const auto [total, longest] = can_be_read_again(request.path) ? check_rows(request, pass.labels) : Survey{};
  observer.fact("model", pass.options.model_name.empty() ? pass.options.model : pass.options.model_name);
  const Compute compute = open_device(pass.options.resources, observer);
  observer.fact("task", pass.labels.description());
  observer.fact("text", quoted_list(request.text) + (request.header ? "" : ", in a table with no header"));
  if (total > 0) observer.fact("rows", with_commas(total));

  TextPredictor predictor(pass.model, compute, {longest, source.has_labels() ? static_cast<size_t>(total) : 0});
  PassResult result{.planned_host_bytes = static_cast<int64_t>(predictor.planned_host_bytes())};
  const Stopwatch stopwatch;
  for (RowChunk chunk; source.next(chunk, predictor.rows_per_call());) {
    const Predictions predictions = predictor.predict(views_of(chunk.first), views_of(chunk.second));
    consume(chunk, predictions.logits);
    result.rows += static_cast<int64_t>(chunk.rows());
    result.tokens += predictions.tokens;
    result.truncated_rows += predictions.truncated_rows;
    result.seconds = stopwatch.seconds();
    observer.progress({pass.activity, "row", result.rows, total, result.tokens, result.seconds});
  }
  observer.fact("tokens", fmt::format("{}; {} cut to {}", with_commas(result.tokens),
                                      counted(result.truncated_rows, "row"), pass.model.max_length));
  if (const std::string note = source.note_on_empty_texts(); !note.empty()) observer.note(note);
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

void prepare_output(const Path& out, const Path& data, const Path& model) {
  std::error_code ignored;
  if (equivalent(out, data, ignored)) refuse("--out: {} is the table being read.\nName another file.", out.string());
  const Path ending = out.extension();
  const bool is_model_file = ending == ".json" || ending == ".safetensors" || ending == ".txt";
  if (is_model_file && equivalent(out, model / out.filename(), ignored)) {
    refuse("--out: {} is one of the model's files.\nName another file.", out.string());
  }
  create_parent_folders(out);
}

}  // namespace tightfit

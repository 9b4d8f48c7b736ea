#include "api/table_pass.h"

#include <algorithm>

#include "api/devices.h"
#include "api/text_predictor.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "base/system.h"
#include "base/wording.h"
#include "data/dialect.h"
#include "data/id_encoder.h"
#include "data/npy_array.h"
#include "data/python_files.h"
#include "data/targets.h"
#include "train/run_folder.h"

namespace tightfit {
namespace {

constexpr size_t kCheckedChunkRows = 1024;

struct Survey {
  int64_t rows = 0;
  LongestRow longest;
};

Survey check_rows(const TableRequest& request, const std::optional<IdSettings>& ids, const LabelScheme* labels) {
  const std::unique_ptr<RowSource> source = open_rows(request);
  std::optional<IdEncoder> encoder;
  if (ids) encoder.emplace(*ids, *source);
  int64_t rows = 0;
  for (RowChunk chunk; source->next(chunk, kCheckedChunkRows);) {
    if (encoder) encoder->encode(chunk);
    if (labels != nullptr) Targets(*labels).append(chunk.labels);
    rows += static_cast<int64_t>(chunk.rows());
  }
  return {rows, source->longest()};
}

IdSettings id_settings(const TablePass& pass) {
  const TrainedModel& model = pass.model;
  const std::optional<int64_t>& pad_id = pass.options.tokenizing.pad_id;
  SpecialIds special = find_special_ids(model.tokenizer, model.folder.path, pad_id);
  if (!pad_id && model.record.pad_id && model.record.pad_id != special.pad) {
    // A decoder's export may pad with another token than its source, and the ids may come from either tokenizer.
    if (special.from_tokenizer && model.folder.architecture->token_pooling() == Pooling::last)
      special.other_pad = special.pad;
    special.pad = model.record.pad_id;
  }
  return {special, {model.max_length, truncation_named(model.truncate)}, model.folder.limits()};
}

// A short table may hold nothing but texts such as "[1]".
void note_ids_in_a_text_column(const ModelRecord& record, const TableRequest& request, Observer& observer) {
  if (!record.from_run || record.token_ids || request.text.empty() || request.text != record.text) return;
  observer.note(fmt::format("The run had text in this column. If these lists are text too, pass --template \"{{{}}}\".",
                            request.text.front()));
}

std::vector<std::string_view> views_of(const StringList& strings) {
  std::vector<std::string_view> views(strings.size());
  for (size_t i = 0; i < views.size(); ++i) views[i] = strings[i];
  return views;
}

}  // namespace

TableRequest request_for(const ModelRecord& record, const Path& data, const Columns& columns, const Arrays& arrays) {
  TableRequest request = {.path = data,
                          .header = !columns.no_header,
                          .text = columns.text,
                          .text_template = columns.text_template,
                          .id = columns.id.empty() ? record.id : columns.id,
                          .id_optional = columns.id.empty(),
                          .label_array = arrays.labels,
                          .mask_array = arrays.mask};
  refuse_python_file(data);
  if (is_npy_file(data)) {
    refuse_columns_of_array(request);
  } else if (columns.text.empty() && columns.text_template.empty()) {
    if (record.text.empty() && record.text_template.empty()) {
      refuse("--text is missing, and this model does not record its columns.\nPass --text COL.");
    }
    request.text = record.text;
    request.text_template = record.text_template;
    // Only here, since a run's numbered columns mean nothing in a table with a header.
    request.header &= !record.no_header;
  } else if (record.from_run && !record.token_ids) {
    const size_t texts = std::max<size_t>(record.text.size(), 1);
    if (std::max<size_t>(columns.text.size(), 1) != texts) {
      refuse("{}: this model was trained on {}.\nName {} with --text.", columns.text.empty() ? "--template" : "--text",
             record.text.empty() ? in_quotes(record.text_template) : quoted_list(record.text),
             counted(static_cast<int64_t>(texts), "column"));
    }
  }
  return request;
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

LabelScheme labels_for(const ModelRecord& record, const Columns& columns, const Arrays& arrays) {
  LabelScheme labels = labels_for(record, columns);
  if (arrays.labels.empty() || !columns.label.empty() || labels.task != Task::multiclass) return labels;
  refuse_python_file(arrays.labels);
  const size_t width = NpyArray(arrays.labels).width();
  if (width == labels.outputs()) labels.columns = labels.classes;
  if (width == 1 && labels.columns.size() > 1) {
    labels.columns = {"label"};
    labels.accepts_positions = true;
  }
  return labels;
}

PassResult run_table_pass(const TablePass& pass, RowSource& source, Observer& observer,
                          const std::function<void(const RowChunk&, std::span<const float>)>& consume) {
  const TableRequest& request = source.request();
  const std::optional<IdSettings> ids = source.holds_token_ids() ? std::optional(id_settings(pass)) : std::nullopt;
  std::optional<IdEncoder> encoder;
  if (ids) encoder.emplace(*ids, source);
  const bool scored = !request.labels.empty();
  const auto [total, longest] =
      can_be_read_again(request.path) ? check_rows(request, ids, scored ? &pass.labels : nullptr) : Survey{};
  observer.fact("model", pass.options.model_name.empty() ? pass.options.models.front() : pass.options.model_name);
  const Compute compute = open_device(pass.options.resources, observer);
  observer.fact("task", pass.labels.description());
  if (encoder) {
    observer.fact("input", encoder->description());
    if (!ids->special.note.empty()) observer.note(ids->special.note);
    note_ids_in_a_text_column(pass.model.record, request, observer);
  } else {
    observer.fact("text", source.description());
    observer.fact("tokenizer", describe_tokenizer(pass.model.tokenizer));
  }
  if (total > 0) observer.fact("rows", with_commas(total));

  TextPredictor predictor(pass.model, compute, {longest, scored ? static_cast<size_t>(total) : 0, ids.has_value()});
  PassResult result{.planned_host_bytes = static_cast<int64_t>(predictor.planned_host_bytes())};
  const Stopwatch stopwatch;
  for (RowChunk chunk; source.next(chunk, predictor.rows_per_call());) {
    const Predictions predictions = encoder ? predictor.predict(encoder->encode(chunk))
                                            : predictor.predict(views_of(chunk.first), views_of(chunk.second));
    consume(chunk, predictions.logits);
    result.rows += static_cast<int64_t>(chunk.rows());
    result.tokens += predictions.tokens;
    result.truncated_rows += predictions.truncated_rows;
    result.seconds = stopwatch.seconds();
    observer.progress({pass.activity, "row", result.rows, total, result.tokens, result.seconds});
  }
  observer.fact("tokens", fmt::format("{}; {} cut to {}", with_commas(result.tokens),
                                      counted(result.truncated_rows, "row"), pass.model.max_length));
  for (const std::string& note : encoder ? encoder->notes() : source.notes()) observer.note(note);
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

void prepare_output(const Path& out, const TableRequest& data, const Path& model) {
  std::error_code ignored;
  for (const Path& input : {data.path, data.label_array, data.mask_array}) {
    if (equivalent(out, input, ignored)) refuse("--out: {} is the table being read.\nName another file.", out.string());
  }
  const Path ending = out.extension();
  const bool is_model_file =
      ending == ".json" || ending == ".safetensors" || ending == ".txt" || ending == ".bin" || ending == ".model";
  if (is_model_file && equivalent(out, model / out.filename(), ignored)) {
    refuse("--out: {} is one of the model's files.\nName another file.", out.string());
  }
  create_parent_folders(out);
}

}  // namespace tightfit

#include "predict/table_pass.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "base/frames.h"
#include "base/system.h"
#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/cells/text_template.h"
#include "data/files/file_checks.h"
#include "data/files/npy_array.h"
#include "data/files/python_files.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace {

using Member = Ensemble::Member;

Compute& open_with_header(const TablePass& pass, int64_t rows, Observer& observer) {
  observer.fact("model", pass.models.description());
  for (const std::string& warning : pass.models.warnings()) observer.warning(warning);
  Compute& compute = pass.loaded.compute(observer);
  observer.fact("task", pass.models.first().embeds ? fmt::format("embeddings of {} numbers", pass.labels.outputs())
                                                   : pass.labels.description());
  if (rows > 0) observer.fact("rows", with_commas(rows));
  return compute;
}

StreamedTable streamed(const TablePass& pass, const TableRequest& request, const TableSurvey& survey) {
  return {.longest = survey.longest,
          .scored_rows = request.labels.empty() ? 0 : static_cast<size_t>(survey.rows),
          .held_bytes = pass.held_bytes};
}

PassResult run_one_model(const TablePass& pass, RowSource& source, Observer& observer, const RowConsumer& consume) {
  ModelPass model(pass.models.first(), source, pass.loaded.options().tokenizing.pad_id);
  const TableSurvey survey = can_be_read_again(source.request().path) ? model.survey(pass.labels) : TableSurvey{};
  open_with_header(pass, survey.rows, observer);
  model.describe(observer);
  const PassResult result =
      model.run(pass.loaded, streamed(pass, source.request(), survey), survey.rows, pass.activity, observer, consume);
  model.conclude(result, observer);
  return result;
}

// Each model in turn reads the whole table, by its own columns. A last reading gives the rows to the consumer.
class MeanPass {
 public:
  MeanPass(const TablePass& pass, RowSource& source, Observer& observer)
      : pass_(pass), source_(source), observer_(observer), outputs_(pass.labels.outputs()) {}

  PassResult run(const RowConsumer& consume) {
    require_a_file(source_.request().path, pass_.each_model ? "--per-fold" : "a mean of several models");
    survey();
    Compute& compute = open_with_header(pass_, survey_.rows, observer_);
    const std::vector<float> mean = pass_.models.mean(compute, [&](const Member& member) { return logits_of(member); });
    hand_over(mean, consume);
    return total_;
  }

 private:
  size_t rows() const { return static_cast<size_t>(survey_.rows); }

  std::unique_ptr<RowSource> source_for(const Member& member) const {
    const TableRequest& first = source_.request();
    return open_rows(
        request_for(member.model.record, first.path, pass_.columns, {first.label_array, first.mask_array}));
  }

  void survey() {
    const std::optional<int64_t> pad_id = pass_.loaded.options().tokenizing.pad_id;
    survey_ = ModelPass(pass_.models.first(), source_, pad_id).survey(pass_.labels);
    for (const Ensemble::Run& run : std::span(pass_.models.runs).subspan(1)) {
      const std::unique_ptr<RowSource> source = source_for(run.members.front());
      const TableSurvey own = ModelPass(run.members.front().model, *source, pad_id).survey(pass_.labels);
      if (own.rows != survey_.rows) {
        refuse("--model: {} and {} do not agree on whether the table has a header.\nName its columns with --text.",
               pass_.models.runs.front().name, run.name);
      }
      survey_.longest.texts = std::max(survey_.longest.texts, own.longest.texts);
    }
  }

  std::vector<float> logits_of(const Member& member) {
    const std::unique_ptr<RowSource> source = source_for(member);
    ModelPass model(member.model, *source, pass_.loaded.options().tokenizing.pad_id);
    const auto is_first = [&](const Ensemble::Run& run) { return &run.members.front() == &member; };
    const bool begins_a_run = std::ranges::any_of(pass_.models.runs, is_first);
    observer_.fact("using", member.name);
    if (begins_a_run) model.describe(observer_);

    StreamedTable table = streamed(pass_, source_.request(), survey_);
    const size_t kept_models = pass_.each_model ? pass_.models.members().size() : 0;
    table.held_bytes +=
        pass_.models.mean_bytes(rows()) +
        (kept_models * rows() + (1 + kept_models) * std::min(rows(), kRowsWithoutAModel)) * outputs_ * sizeof(float);
    std::vector<float> logits;
    logits.reserve(rows() * outputs_);
    const auto keep = [&](const RowChunk& /*chunk*/, std::span<const float> more) {
      logits.insert(logits.end(), more.begin(), more.end());
    };
    const PassResult result = model.run(pass_.loaded, table, survey_.rows, pass_.activity, observer_, keep);
    require_unchanged(result.rows == survey_.rows);
    if (begins_a_run) model.conclude(result, observer_);

    total_.rows = result.rows;
    total_.tokens += result.tokens;
    total_.seconds += result.seconds;
    total_.truncated_rows = std::max(total_.truncated_rows, result.truncated_rows);
    total_.planned_host_bytes = std::max(total_.planned_host_bytes, result.planned_host_bytes);
    if (pass_.each_model) own_logits_.push_back(logits);
    return logits;
  }

  void hand_over(std::span<const float> mean, const RowConsumer& consume) {
    std::vector<std::span<const float>> parts = {mean};
    parts.insert(parts.end(), own_logits_.begin(), own_logits_.end());
    std::vector<float> logits;
    logits.reserve(std::min(rows(), kRowsWithoutAModel) * parts.size() * outputs_);
    size_t row = 0;
    for (RowChunk chunk; source_.next(chunk, kRowsWithoutAModel); logits.clear()) {
      const size_t end = row + chunk.rows();
      require_unchanged(end <= rows());
      for (; row < end; ++row) {
        for (const std::span<const float> part : parts)
          std::ranges::copy(part.subspan(row * outputs_, outputs_), std::back_inserter(logits));
      }
      consume(chunk, logits);
    }
    require_unchanged(row == rows());
  }

  void require_unchanged(bool unchanged) const {
    if (!unchanged) fail("{}: has changed while it was read.", source_.request().path.string());
  }

  const TablePass& pass_;
  RowSource& source_;
  Observer& observer_;
  size_t outputs_;
  TableSurvey survey_;
  std::vector<std::vector<float>> own_logits_;
  PassResult total_;
};

// As a template, so that a lone text such as "[1]" is not taken for token ids.
std::string template_for_texts(const ModelRecord& record, const Path& frame) {
  const TextTemplate pattern(record.text_template.empty() ? "{text}" : record.text_template);
  if (record.text.size() > 1 || !pattern.has_one_column()) {
    refuse("{}: has one text a row, and this model was trained on {}.\nPass a table with those columns.",
           frame.string(), record.text.empty() ? in_quotes(record.text_template) : quoted_list(record.text));
  }
  return pattern.pattern_for("text");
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
                          .mask_array = arrays.mask,
                          .reading = columns.reading,
                          .takes_input_as_it_is = record.labels.classes_are_values};
  refuse_python_file(data);
  if (is_npy_file(data)) {
    refuse_columns_of_array(request);
  } else if (const std::optional<Frame> frame = frame_named(data); frame && frame->is_texts) {
    request.text_template = template_for_texts(record, data);
  } else if (columns.text.empty() && columns.text_template.empty()) {
    request.text_optional = true;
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
  if (!columns.missing_label.empty()) labels.missing = columns.missing_label;
  const std::vector<std::string>& named = columns.label;
  if (named.empty() || named == labels.table_columns()) return labels;
  const bool one_column_of_classes = labels.task == Task::multiclass && named.size() == 1;
  if (named.size() != labels.outputs() && !one_column_of_classes) {
    refuse("--label: names {}, and the model gives {}.\nName a column for each, in that order.",
           counted(std::ssize(named), "column"), quoted_list(labels.output_names()));
  }
  // A column that has an output's name is that output's, wherever it stands. The others take the rest in order.
  const ClassIndex outputs(labels.output_names());
  std::vector<std::string> placed(named.size());
  std::vector<std::string> rest;
  for (const std::string& name : named) {
    const std::optional<size_t> place = named.size() > 1 ? outputs.find(name) : std::nullopt;
    (place && placed[*place].empty() ? placed[*place] : rest.emplace_back()) = name;
  }
  auto next = rest.begin();
  for (std::string& name : placed) name = name.empty() && next != rest.end() ? *next++ : name;
  labels.columns = std::move(placed);
  labels.list_column.clear();
  labels.tag_column.clear();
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
    labels.list_column.clear();
    labels.accepts_positions = true;
  }
  return labels;
}

PassResult run_table_pass(const TablePass& pass, RowSource& source, Observer& observer, const RowConsumer& consume) {
  if (Ranks* ranks = Ranks::joined())
    ranks->require_same("the number of models in --model", std::to_string(pass.models.members().size()));
  PassResult result = pass.models.members().size() == 1 && !pass.each_model
                          ? run_one_model(pass, source, observer, consume)
                          : MeanPass(pass, source, observer).run(consume);
  result.task = name_of(pass.labels.task);
  result.device = pass.loaded.compute(observer).device;
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

void require_a_file(const Path& table, std::string_view reader) {
  if (can_be_read_again(table)) return;
  refuse("--data: {} can be read only once, and {} reads it several times.\nSave it as a file, and pass that.",
         table.string(), reader);
}

}  // namespace tightfit

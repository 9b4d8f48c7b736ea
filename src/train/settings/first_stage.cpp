#include "train/settings/first_stage.h"

#include "data/cells/class_names.h"
#include "data/files/python_files.h"
#include "data/labels/label_scheme.h"
#include "data/rows/file_format.h"
#include "tasks/model_record.h"

namespace tightfit {
namespace {

ModelRecord first_stage_of(const TrainOptions& options, const ModelFolder& model) {
  if (options.random_init || options.pretraining.enabled || !model.config.has("tightfit")) return {};
  return read_model_record(model, std::nullopt);
}

}  // namespace

bool continues_a_regression(const TrainOptions& options, const ModelFolder& model) {
  const ModelRecord first = first_stage_of(options, model);
  return first.from_run && first.labels.are_amounts() && options.columns.label == first.labels.table_columns();
}

void inherit_from_first_stage(TrainOptions& options, const ModelFolder& model) {
  const ModelRecord first = first_stage_of(options, model);
  if (!first.from_run) return;
  if (!options.tokenizing.max_length) options.tokenizing.max_length = first.max_length;
  // A tagger's windows are only its task's default, and choices and rankings take none.
  const bool takes_no_windows =
      first.labels.tags_words() || !options.columns.choices.empty() || task_named(options.task) == TaskKind::ranking;
  if (options.tokenizing.truncate.empty() && (first.truncate != "windows" || !takes_no_windows))
    options.tokenizing.truncate = first.truncate;
  if (options.columns.text.empty() && is_conll_file(options.train.front(), options.columns.reading.encoding)) return;

  Columns& columns = options.columns;
  const bool has_columns = !is_npy_file(options.train.front());
  // The question goes with a text, whatever its column is called.
  if (has_columns && first.is_prompted() && columns.text.size() == 1 && columns.text_template.empty()) {
    columns.text_template = template_for_column(first.text_template, columns.text.front(), "--text");
    if (!columns.text_template.empty()) columns.text.clear();
  }
  if (has_columns && columns.text.empty() && columns.text_template.empty()) {
    columns.text = first.text;
    columns.text_template = first.text_template;
    columns.no_header |= first.no_header;
    if (columns.id.empty()) columns.id = first.id;
  }
  const bool is_one_text =
      columns.text.size() < 2 && columns.choices.empty() && task_named(options.task) != TaskKind::tokens;
  if (first.prompting.chat && is_one_text) options.tokenizing.chat = true;
  const LabelScheme& labels = first.labels;
  const bool has_no_labels = has_columns && columns.label.empty();
  if (has_no_labels) columns.label = labels.table_columns();
  if (!columns.label.empty() && columns.label != labels.table_columns()) return;

  if (columns.missing_label.empty()) columns.missing_label = labels.missing;
  const bool keeps_task = options.task.empty() || options.task == name_of(labels.task);
  // These labels would pass for classes without their choices or their groups.
  if (keeps_task && columns.choices.empty()) columns.choices = labels.choices;
  if (keeps_task && labels.ranks()) options.task = name_of(labels.task);
  if (keeps_task && options.folding.group.empty()) options.folding.group = labels.group;
  if (labels.tags_words() && labels.accepts_positions && columns.label_names.empty() && keeps_task)
    columns.label_names = labels.classes;
  if (columns.label_names.empty() && (!labels.list_column.empty() || !labels.tag_column.empty()) && has_no_labels)
    columns.label_names = labels.columns;
  // Without the task and the positive class, the user would be asked about the same labels again.
  if (options.task.empty() && (has_no_labels || !labels.tag_column.empty())) options.task = name_of(labels.task);
  // A positive class that the names give is found again, and the table may spell it in another way.
  const bool was_chosen = !labels.positive_name().empty() && !labels.classes_are_values &&
                          positive_among(labels.classes, labels.columns.front()) != 1 &&
                          labels.numbered_classes.empty();
  if (was_chosen && options.positive.empty() && (options.task.empty() || takes_positive(options.task)))
    options.positive = labels.classes[1];
  if (options.label_transform.empty() && (options.task.empty() || takes_amounts(options.task)))
    options.label_transform = name_of(labels.transform);
}

}  // namespace tightfit

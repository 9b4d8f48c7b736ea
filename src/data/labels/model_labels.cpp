#include "data/labels/model_labels.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/files/npy_array.h"
#include "data/files/python_files.h"

namespace tightfit {
namespace {

// An array may give classes by their numbers or one-hot, whichever form the model was trained on.
LabelScheme labels_beside(const Path& array, const LabelScheme& of_model, const Columns& columns) {
  LabelScheme labels = labels_for(of_model, columns);
  if (array.empty() || !columns.label.empty() || labels.task != TaskKind::multiclass) return labels;
  refuse_python_file(array);
  const size_t width = NpyArray(array).width();
  if (width == labels.outputs()) labels.columns = labels.classes;
  if (width == 1 && labels.columns.size() > 1) {
    labels.columns = {"label"};
    labels.list_column.clear();
    labels.accepts_positions = true;
  }
  return labels;
}

}  // namespace

LabelScheme labels_for(LabelScheme labels, const Columns& columns) {
  if (!columns.missing_label.empty()) labels.missing = columns.missing_label;
  const std::vector<std::string>& named = columns.label;
  if (named.empty() || named == labels.table_columns()) return labels;
  const bool one_column_of_classes = (labels.has_one_class() || labels.tags_words()) && named.size() == 1;
  if (named.size() != labels.outputs() && !one_column_of_classes) {
    refuse("--label: names {}, and the model gives {}.\nName a column for each, in that order.",
           counted(std::ssize(named), "column"), quoted_list(labels.output_names()));
  }
  // A column that is named like an output goes to that output, wherever it stands. The others take the rest in order.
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

LabelledRows open_labelled_rows(const LabelScheme& of_model, TableRequest request, const Columns& columns) {
  const std::vector<std::string>& named = columns.label;
  LabelScheme labels = labels_for(of_model, {.missing_label = columns.missing_label});
  if (labels.task == TaskKind::choice || labels.tags_words()) {
    labels = labels_for(of_model, columns);
    request.labels = labels.columns;
    return {std::move(labels), open_rows(std::move(request))};
  }
  const bool has_several = labels.task != TaskKind::multiclass && labels.outputs() > 1;
  const ClassIndex outputs(labels.columns);
  const auto is_an_output = [&](const std::string& name) { return outputs.find(name).has_value(); };
  if (has_several && !named.empty() && named.size() < labels.outputs() && std::ranges::all_of(named, is_an_output)) {
    // Only those labels are scored.
    labels.list_column = labels.tag_column = "";
    request.labels = named;
    return {std::move(labels), open_rows(std::move(request))};
  }
  if (named.size() != 1 || named == labels.table_columns() || is_npy_file(request.path)) {
    labels = labels_beside(request.label_array, of_model, columns);
    request.expect_labels(labels.tag_column.empty() ? labels.columns : labels.table_columns(), labels.list_column);
    return {std::move(labels), open_rows(std::move(request))};
  }
  // Only the table can tell whether one column holds all the labels, as lists.
  if (labels.task == TaskKind::multiclass) labels.columns = labels.classes;
  labels.list_column = named.front();
  request.expect_labels(labels.columns, labels.list_column);
  request.lists = labels.tag_column.empty() ? LabelLists::possible : LabelLists::none;
  std::unique_ptr<RowSource> source = open_rows(std::move(request));
  if (source->list_column().empty() && has_several && labels.task == TaskKind::multilabel) {
    labels.tag_column = std::exchange(labels.list_column, "");
    labels.accepts_positions = true;
  } else if (source->list_column().empty()) {
    labels = labels_for(of_model, columns);
  }
  return {std::move(labels), std::move(source)};
}

}  // namespace tightfit

// What `predict` and `evaluate` share: streaming a table through trained models.
#pragma once

#include <string>
#include <string_view>

#include "base/observer.h"
#include "data/rows/row_source.h"
#include "predict/ensemble.h"
#include "predict/model_pass.h"
#include "tightfit/results.h"

namespace tightfit {

// The table's text and id columns: those that are named, else the run's. It asks for no label column.
TableRequest request_for(const ModelRecord& record, const Path& data, const Columns& columns, const Arrays& arrays);
// The model's labels, under the user's names for their columns if there are any.
LabelScheme labels_for(const ModelRecord& record, const Columns& columns);
// The same for scoring, where an array may give classes by their numbers or one-hot, whichever the run had.
LabelScheme labels_for(const ModelRecord& record, const Columns& columns, const Arrays& arrays);

struct TablePass {
  LoadedModels& loaded;
  const Ensemble& models;
  const Columns& columns;
  const LabelScheme& labels;
  std::string_view activity;
  bool each_model = false;  // a row's logits are those of the mean, then each model's own
  size_t held_bytes = 0;    // by the caller
};

// Calls `consume` with each chunk of rows and its logits. A table that can be read twice is first checked to its end,
// so that a bad row costs no computing. One model streams the rows. Several are loaded one at a time, and only their
// logits are held.
PassResult run_table_pass(const TablePass& pass, RowSource& source, Observer& observer, const RowConsumer& consume);

// The two jobs, whose own `predictor` options give way to those of `loaded`.
PassResult predict_with(LoadedModels& loaded, PredictOptions options);
PassResult evaluate_with(LoadedModels& loaded, EvaluateOptions options);

// Refuses a pipe. `reader` is what needs the file.
void require_a_file(const Path& table, std::string_view reader);

}  // namespace tightfit

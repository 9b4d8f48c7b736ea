// Runs a table through one trained model, or through several for their mean. `predict` and `evaluate` share it.
#pragma once

#include <string_view>

#include "base/files.h"
#include "data/cells/string_list.h"
#include "data/labels/label_scheme.h"
#include "data/rows/row_source.h"
#include "predict/ensemble.h"
#include "predict/loaded_models.h"
#include "predict/model_pass.h"
#include "tasks/task.h"
#include "tightfit/options.h"

namespace tightfit {

struct TablePass {
  LoadedModels& loaded;
  const Ensemble& models;
  const Task& task;  // the models', under the user's names for its columns
  const Columns& columns;
  std::string_view activity;
  const LabelScheme* labels = nullptr;  // of a table that is scored
  bool each_model = false;              // a row's logits are those of the mean, then each model's own
  bool needs_rows = true;               // if not, a mean is handed over whole, with an empty chunk
  size_t held_bytes = 0;                // by the caller
};

// Checks a table that can be read twice to its end, so that a bad row costs no computing. It adds the rows' ids to
// `ids`, unless that is null.
TableSurvey survey_table(const TablePass& pass, RowSource& source, StringList* ids = nullptr);
// Calls `consume` with each chunk of rows and its logits. One model streams the rows. Several are loaded one at a time,
// and only their logits are held.
PassResult run_table_pass(const TablePass& pass, RowSource& source, const TableSurvey& survey, Observer& observer,
                          const RowConsumer& consume);

// Refuses a pipe. `reader` is what needs the file.
void require_a_file(const Path& table, std::string_view reader);

}  // namespace tightfit

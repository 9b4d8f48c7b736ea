// What `predict` and `evaluate` share: streaming a table through a trained model.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "api/trained_model.h"
#include "data/row_source.h"
#include "train/observer.h"

namespace tightfit {

// The table's text and id columns: those that are named, else the run's. It asks for no label column.
TableRequest request_for(const ModelRecord& record, const Path& data, const Columns& columns, const Arrays& arrays);
// The model's labels, under the user's names for their columns if there are any.
LabelScheme labels_for(const ModelRecord& record, const Columns& columns);
// The same for scoring, where an array may give classes by their numbers or one-hot, whichever the run had.
LabelScheme labels_for(const ModelRecord& record, const Columns& columns, const Arrays& arrays);

struct TablePass {
  const PredictorOptions& options;
  const TrainedModel& model;
  const LabelScheme& labels;
  std::string_view activity;
};

// Calls `consume` with each chunk of rows and its logits. A table that can be read twice is first checked to its end,
// so that a bad row costs no computing.
PassResult run_table_pass(const TablePass& pass, RowSource& source, Observer& observer,
                          const std::function<void(const RowChunk&, std::span<const float>)>& consume);

// Refuses an output file that is one of the inputs or part of the model, and creates the folders that lead to it.
void prepare_output(const Path& out, const TableRequest& data, const Path& model);

}  // namespace tightfit

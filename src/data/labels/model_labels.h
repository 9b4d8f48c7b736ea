// Finds the labels of a trained model in a new table, whose columns may have other names or another layout.
#pragma once

#include <memory>

#include "data/labels/label_scheme.h"
#include "data/rows/row_source.h"
#include "tightfit/options.h"

namespace tightfit {

// Returns the model's label scheme, with the column names that --label gives.
LabelScheme labels_for(LabelScheme labels, const Columns& columns);

struct LabelledRows {
  LabelScheme labels;
  std::unique_ptr<RowSource> source;
};

// Opens a table that the model is to be scored on. `request` names its other columns.
LabelledRows open_labelled_rows(const LabelScheme& of_model, TableRequest request, const Columns& columns);

}  // namespace tightfit

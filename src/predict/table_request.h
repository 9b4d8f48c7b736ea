// Says which columns of a new table a trained model reads.
#pragma once

#include "base/files.h"
#include "data/rows/row_source.h"
#include "tasks/model_record.h"
#include "tightfit/options.h"

namespace tightfit {

// Refuses a --text or --template that gives a trained model another number of texts than it was trained on.
void check_text_columns(const ModelRecord& record, const Columns& columns);

// Asks for the text and id columns that are named, or else for the run's. It asks for no label column.
TableRequest request_for(const ModelRecord& record, const Path& data, const Columns& columns, const Arrays& arrays);

}  // namespace tightfit

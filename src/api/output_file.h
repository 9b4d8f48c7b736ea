// The file that `predict` or `tokenize` writes.
#pragma once

#include "data/row_source.h"

namespace tightfit {

// Refuses an output file that is one of the inputs or part of the model, and creates the folders that lead to it.
void prepare_output(const Path& out, const TableRequest& data, const Path& model);

}  // namespace tightfit

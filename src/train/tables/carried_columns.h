// Checks the columns of --keep-columns and --by before training, so that a fault in them does not cost the run.
#pragma once

#include <span>

#include "base/observer.h"
#include "data/rows/row_source.h"
#include "data/tokens/dataset.h"
#include "tightfit/options.h"

namespace tightfit {

// `tables` are those that get predictions. It notes each that lacks such a column, and refuses a column that none has.
void check_carried_columns(const Columns& columns, std::span<const RowSource* const> tables, Observer& observer);
// Refuses a --by column with too many different values.
void check_values_of_by(const Columns& columns, const Dataset& table);

}  // namespace tightfit

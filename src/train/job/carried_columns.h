// --keep-columns and --by, which stay with each table that has them.
#pragma once

#include <span>
#include <vector>

#include "base/observer.h"
#include "data/tokens/dataset.h"
#include "tightfit/options.h"

namespace tightfit {

std::vector<OtherColumn> carried_columns(const Columns& columns);

// Of the tables that get predictions: notes each that lacks such a column, and refuses a column that none has.
void check_carried_columns(const Columns& columns, std::span<const RowSource* const> tables, Observer& observer);

// Refuses too many values now, and not when the run has ended.
void check_values_of_by(const Columns& columns, const Dataset& table);

}  // namespace tightfit

// Reads JSON Lines, or a JSON array of objects, as a table.
#pragma once

#include <memory>

#include "data/tables/table_format.h"

namespace tightfit {

// The columns are the keys of the first records. A string gives its text, null and NaN nothing, and any other value
// stays as it is written, so that an id keeps its digits.
std::unique_ptr<TableFormat> open_json_table(TextFile file);

}  // namespace tightfit

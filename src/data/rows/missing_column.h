// Says why a table may lack a column that a flag names, and what to do.
#pragma once

#include <string>
#include <string_view>

#include "data/rows/row_source.h"
#include "data/tables/table_reader.h"

namespace tightfit {

// No row of `table` may have been consumed yet.
[[noreturn]] void refuse_missing_column(TableReader& table, const TableRequest& request, const std::string& name,
                                        std::string_view flag);

}  // namespace tightfit

// Reads CSV, TSV and other tables whose fields are separated by one character.
#pragma once

#include <memory>

#include "data/tables/dialect.h"
#include "data/tables/table_format.h"

namespace tightfit {

// Without a header the columns are named "1", "2", ... The dialect is detected unless it is given.
std::unique_ptr<TableFormat> open_delimited_table(TextFile file, const TableHints& hints,
                                                  std::optional<Dialect> dialect);

}  // namespace tightfit

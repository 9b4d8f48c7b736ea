// Decides whether the quotes in a TSV file enclose fields or are ordinary characters.
#pragma once

#include <string_view>

#include "data/tables/record_reader.h"

namespace tightfit {

// pandas and spreadsheets quote TSV fields as in CSV, while most published corpora leave quotes as they are. This reads
// the file through under each rule, and refuses one that both fit with different rows.
bool tsv_has_quoting(const Path& path, std::string_view encoding, Dialect dialect);

}  // namespace tightfit

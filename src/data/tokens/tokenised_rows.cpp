#include "data/tokens/tokenised_rows.h"

#include <limits>

#include "base/error.h"

namespace tightfit {

void TokenisedRows::append(const TableRequest& request, const EncodedRow& row, bool continues) {
  if (request.in_windows) {
    for (const Encoding& window : row.sequences) tokens.append(window);
  } else {
    tokens.append_row(row.sequences);
  }
  if (request.tagging == Tagging::required) words.append(row);
  if (tokens.sequences() > std::numeric_limits<uint32_t>::max()) {
    refuse("{}: has more than 2^32 rows.\nTake a part of it with --rows.", request.path.string());
  }
  if (!request.in_windows) return;
  if (!continues) record_ends.emplace_back();
  record_ends.back() = static_cast<uint32_t>(tokens.rows());
}

}  // namespace tightfit

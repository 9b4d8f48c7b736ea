#include "data/rows/id_columns.h"

#include <vector>

#include "base/wording.h"
#include "data/cells/attention_mask.h"
#include "data/cells/column_names.h"
#include "data/cells/id_list.h"
#include "data/cells/row_room.h"

namespace tightfit {

IdColumns::IdColumns(const TableReader& table, size_t ids, bool ids_alone) : table_(table), ids_(ids) {
  if (ids_alone) return;
  mask_ = find_beside("attention_mask");
  types_ = find_beside("token_type_ids");
}

// "premise_input_ids" goes with "premise_attention_mask". The bare name goes with "input_ids" if the table has that.
std::optional<size_t> IdColumns::find_beside(std::string_view name) const {
  constexpr std::string_view kUsualName = "input_ids";
  std::string own = folded_name(table_.columns()[ids_]);
  if (const size_t at = own.find(kUsualName); at != std::string::npos) {
    if (const std::optional<size_t> found = table_.find_column(own.replace(at, kUsualName.size(), name))) return found;
  }
  return table_.find_column(kUsualName) ? std::nullopt : table_.find_column(name);
}

std::string IdColumns::description() const {
  std::vector<std::string> names;
  for (const std::optional<size_t>& column : {mask_, types_}) {
    if (column) names.push_back(table_.columns()[*column]);
  }
  return names.empty() ? "" : ", with " + quoted_list(names);
}

void IdColumns::append_row(RowChunk& chunk) const {
  // A token id may be written in two bytes. Parsed, it takes eight, in a vector that is copied as it grows.
  constexpr size_t kBytesPerWrittenByte = 12;
  const auto place_of = [&](size_t column) { return [this, column] { return table_.place(column); }; };
  require_room_for_row(kBytesPerWrittenByte * table_.row_bytes(), table_.path(), table_.line());
  const std::vector<int64_t> ids = parse_id_list(table_[ids_], place_of(ids_));
  const auto beside = [&](size_t column) {
    return parse_list_beside_ids(table_[column], ids.size(), place_of(column));
  };
  const std::vector<int64_t> mask = mask_ ? beside(*mask_) : std::vector<int64_t>();
  const auto of_tokens = [&](std::span<const int64_t> row) {
    if (mask_) row = under_mask(row, std::span(mask), place_of(*mask_));
    return std::vector(row.begin(), row.end());
  };
  chunk.is_masked = has_mask();
  chunk.token_ids.push_back(of_tokens(ids));
  if (types_) chunk.token_types.push_back(of_tokens(beside(*types_)));
}

}  // namespace tightfit

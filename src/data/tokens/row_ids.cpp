#include "data/tokens/row_ids.h"

#include <algorithm>

namespace tightfit {

void RowIds::push_back(std::string_view id) {
  if (names_.size() > 0 || id != std::to_string(records_)) {
    while (names_.size() < records_) names_.push_back(std::to_string(names_.size()));
    names_.push_back(id);
  }
  ++records_;
  text_bytes_ += id.size();
}

size_t RowIds::record_of(size_t row) const {
  if (record_ends_.empty()) return row;
  return static_cast<size_t>(std::ranges::upper_bound(record_ends_, row) - record_ends_.begin());
}

std::string RowIds::operator[](size_t row) const {
  const size_t record = record_of(row);
  return names_.size() == 0 ? std::to_string(record) : std::string(names_[record]);
}

StringList RowIds::as_list() const {
  StringList list;
  for (size_t row = 0; row < size(); ++row) list.push_back((*this)[row]);
  return list;
}

}  // namespace tightfit

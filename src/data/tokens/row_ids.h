// Stores the id of each row, which is that of the record in the file that the row came from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/cells/string_list.h"

namespace tightfit {

// Ids that only count the records from 0 take no memory.
class RowIds {
 public:
  // Adds a record.
  void push_back(std::string_view id);
  // When records were cut into windows, `ends` has the row after each record's last.
  void set_record_ends(std::vector<uint32_t> ends) { record_ends_ = std::move(ends); }

  size_t records() const { return records_; }
  size_t size() const { return record_ends_.empty() ? records_ : record_ends_.back(); }
  size_t record_of(size_t row) const;
  std::string operator[](size_t row) const;
  StringList as_list() const;

  size_t held_bytes() const { return names_.held_bytes() + record_ends_.size() * sizeof(uint32_t); }
  // Returns the total size of the records' ids as text.
  size_t text_bytes() const { return text_bytes_; }

 private:
  size_t records_ = 0;
  size_t text_bytes_ = 0;
  StringList names_;  // empty while each id is its record's number
  std::vector<uint32_t> record_ends_;
};

}  // namespace tightfit

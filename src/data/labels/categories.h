// Holds the category of each row, from the column that --by names, and stores each distinct value once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "data/cells/string_list.h"

namespace tightfit {

class Categories {
 public:
  using Numbers = std::map<std::string, uint32_t, std::less<>>;

  static constexpr size_t kMostValues = 1000;
  static constexpr size_t kMostBytes = size_t{1} << 20U;

  // `file` names the table in an error.
  explicit Categories(std::string file) : file_(std::move(file)) {}

  // Refuses values beyond those limits: they are ids or texts, and their metrics would have no bound.
  void append(const StringList& cells);

  const Numbers& numbers() const { return numbers_; }
  uint32_t of_row(size_t row) const { return of_row_[row]; }

 private:
  std::string file_;
  Numbers numbers_;
  size_t bytes_ = 0;
  std::vector<uint32_t> of_row_;
};

}  // namespace tightfit

// Counts the classes in a single label column, and refuses names that are probably not classes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/labels/label_spool.h"

namespace tightfit {

class ClassCensus {
 public:
  // With `by_value`, a number names its class by its value, in its shortest spelling.
  ClassCensus(const LabelSpool& labels, bool by_value);

  // Returns the classes in sorted order. Each is spelled as it first appears in the column.
  std::vector<std::string> classes() const;
  // Returns the row at which a third class appears, if one does.
  std::optional<size_t> row_of_third() const { return row_of_third_; }

  // These refuse names that are probably something else. Such names are classes only when the user says so.
  void refuse_tags() const;
  void refuse_doubtful_names() const;
  // This is the part of `refuse_doubtful_names` that refuses amounts such as $1,200.00 or 12%.
  void refuse_written_numbers() const;

  // Returns a note on the classes that may be misspellings, or "".
  std::string note() const;

 private:
  struct Use {
    size_t first_row = 0;
    size_t rows = 0;
  };
  using Names = std::map<std::string, Use, std::less<>>;

  void merge_spellings(bool by_value);
  [[noreturn]] void refuse_cell(size_t row, std::string_view problem, std::string_view remedy) const;

  const LabelSpool& labels_;
  Names names_;
  std::optional<size_t> row_of_third_;
};

}  // namespace tightfit

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tightfit {

// Turns a table's decimal commas into points, and refuses numbers whose marks could be read in two ways.
class DecimalMarks {
 public:
  // `flag` is --decimal. Without it, commas are looked for where semicolons part the columns, as they then usually do.
  DecimalMarks(std::string file, std::string_view flag, bool has_semicolons);

  // Valid until the next call. What is no such number is given back as it is.
  std::string_view with_point(std::string_view cell, int64_t line);
  // After the last row.
  void refuse_doubt() const;
  bool has_commas() const { return commas_.first_line != 0; }

 private:
  // The numbers with one of the two marks.
  struct Seen {
    int64_t first_line = 0;
    std::string first;
    bool is_decimal = false;  // in some of them it cannot mark thousands
  };

  std::string file_;
  bool is_given_;
  bool is_on_;
  Seen commas_;
  Seen points_;
  std::string changed_;
};

}  // namespace tightfit

// Turns a table's decimal commas into points, and refuses numbers whose marks could be read in two ways.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tightfit {

class DecimalMarks {
 public:
  // `flag` is --decimal. Without it, decimal commas are looked for only between semicolons, where they are usual.
  DecimalMarks(std::string file, std::string_view flag, bool has_semicolons);

  // The result is valid until the next call. A cell that is not such a number is returned as it is.
  std::string_view with_point(std::string_view cell, int64_t line);
  // Call this after the last row. It refuses a mark that could stand for either decimals or thousands.
  void refuse_doubt() const;
  bool has_commas() const { return commas_.first_line != 0; }

 private:
  // This describes the numbers seen so far with one of the two marks.
  struct Seen {
    int64_t first_line = 0;
    std::string first;
    bool is_decimal = false;  // in at least one, the mark cannot be a thousands separator
  };

  std::string file_;
  bool is_given_;
  bool is_on_;
  Seen commas_;
  Seen points_;
  std::string changed_;
};

}  // namespace tightfit

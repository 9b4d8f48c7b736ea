// Splits a list in a table's cell into its items, as Python, NumPy, PyTorch or JSON print it.
#pragma once

#include <optional>
#include <string_view>

namespace tightfit {

// A PrintedList points into its cell, and is used up as it is read.
class PrintedList {
 public:
  // Returns nothing if the cell is not a list. `array([...], dtype=int32)` or a batch of one row gives the inner list.
  static std::optional<PrintedList> in(std::string_view cell);

  bool is_closed() const { return closed_; }
  bool is_tuple() const { return tuple_; }
  // Removes the first item and returns it. The item between two adjacent commas is empty.
  std::optional<std::string_view> next();

 private:
  static std::optional<PrintedList> outermost_in(std::string_view cell);

  std::string_view items_;
  bool closed_ = true;
  bool tuple_ = false;
  bool has_commas_ = false;  // otherwise spaces separate the items
};

// Returns the 7 of `np.int64(7)` or `tensor(7, dtype=torch.int32)`. Any other item stays as it is.
std::string_view without_type(std::string_view item);
// Returns whether the item is the "..." that printing puts in place of the items it leaves out.
bool is_ellipsis(std::string_view item);

}  // namespace tightfit

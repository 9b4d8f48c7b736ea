// Lists in a table's cell, as Python, NumPy, PyTorch or JSON print them.
#pragma once

#include <optional>
#include <string_view>

namespace tightfit {

// It points into the cell, and is used up as it is read.
class PrintedList {
 public:
  // Nothing for a cell that is no list. Of `array([...], dtype=int32)` or a batch of one row, the list inside.
  static std::optional<PrintedList> in(std::string_view cell);

  bool is_closed() const { return closed_; }
  bool is_tuple() const { return tuple_; }
  // Takes the first item off. It is empty between two commas.
  std::optional<std::string_view> next();

 private:
  static std::optional<PrintedList> outermost_in(std::string_view cell);

  std::string_view items_;
  bool closed_ = true;
  bool tuple_ = false;
  bool has_commas_ = false;  // else spaces part the items
};

// The 7 of `np.int64(7)` or `tensor(7, dtype=torch.int32)`. Any other item stays as it is.
std::string_view without_type(std::string_view item);
// Whether printing has left items out here.
bool is_ellipsis(std::string_view item);

}  // namespace tightfit

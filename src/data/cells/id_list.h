// Token ids in a table's cell, as Python, NumPy, PyTorch or JSON print them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit {

// True for a list of numbers, even one that is shortened, cut off or holds fractions.
bool looks_like_id_list(std::string_view cell);

// Refuses a cell that is not a whole list of whole numbers. `place` names it in a message.
std::vector<int64_t> parse_id_list(std::string_view cell, const std::function<std::string()>& place);

// The same for a list with a number for each of `count` ids, such as their mask. True and false are 1 and 0.
std::vector<int64_t> parse_list_beside_ids(std::string_view cell, size_t count,
                                           const std::function<std::string()>& place);

// Nothing for a fraction, or for a number that a double may have rounded.
std::optional<int64_t> as_whole_number(double value);

}  // namespace tightfit

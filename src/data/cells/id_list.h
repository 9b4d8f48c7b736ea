// Parses a list of token ids in a table's cell, as Python, NumPy, PyTorch or JSON print it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit {

// Returns true for a list of numbers, even one that is shortened, is cut off or holds fractions.
bool looks_like_id_list(std::string_view cell);

// Refuses a cell that is not a complete list of integers. `place` names the cell in an error.
std::vector<int64_t> parse_id_list(std::string_view cell, const std::function<std::string()>& place);

// Parses a list with one number for each of `count` token ids, such as their mask. True and false are 1 and 0.
std::vector<int64_t> parse_list_beside_ids(std::string_view cell, size_t count,
                                           const std::function<std::string()>& place);

// Returns nothing for a fraction, or for a number so large that a double may have rounded it.
std::optional<int64_t> as_whole_number(double value);

}  // namespace tightfit

// Parses a cell that holds a list or a dictionary with strings in it, as JSON, Python or NumPy write them.
#pragma once

#include <optional>
#include <string_view>

#include "base/json.h"

namespace tightfit {

// Parsing a cell takes this many bytes for each of its own.
inline constexpr size_t kLiteralFactor = 48;

// Whether the cell starts as such a value does.
bool may_be_literal(std::string_view cell);

// Returns nothing if the cell is not such a value, or if printing has cut it short with "...".
std::optional<Json> literal_in(std::string_view cell);

}  // namespace tightfit

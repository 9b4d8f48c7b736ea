// Reads a label column whose cells each hold any number of tags, such as a|b, "a, b" or ['a', 'b'].
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/class_names.h"
#include "data/labels/label_spool.h"

namespace tightfit {

// Returns every tag that the column has, sorted as classes are.
std::vector<std::string> tags_in(const LabelSpool& labels);

// `cells` are a column's distinct values. Returns the index of the first that seems to hold several tags: it is a list,
// or a part of it recurs in another cell.
std::optional<size_t> cell_with_tags(std::span<const std::string> cells);

// Splits a cell at the first of | ; and , that it has, or else at spaces, unless the whole cell is a known tag.
std::vector<std::string> split_tags(std::string_view cell, const ClassIndex& known);

}  // namespace tightfit

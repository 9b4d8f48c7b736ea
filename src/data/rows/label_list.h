// Reads a label column whose cells are lists. Each item is a label, as if it had a column of its own.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/rows/row_source.h"

namespace tightfit {

// Returns the items' names if the request's one label column is to be read as lists, judging by its `first_cells`.
std::optional<std::vector<std::string>> find_list(const TableRequest& request,
                                                  std::span<const std::string_view> first_cells);

// Appends a cell's items to the last row of `labels`, whose line is already there. Refuses a list that is incomplete or
// of another width. A missing cell means that all its items are missing.
void append_list(std::string_view cell, const TableRequest& request, LabelCells& labels);

// Returns names such as y_0, y_1, ...
std::vector<std::string> numbered_names(std::string_view name, size_t count);
// Refuses --label-names unless they are `count` different names. `owner` says what has that many labels.
void check_label_names(std::span<const std::string> names, size_t count, std::string_view owner);
// Refuses --label-names when the labels are not in a list.
void require_list_for_names(const RowSource& source);

}  // namespace tightfit

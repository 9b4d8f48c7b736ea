// A label column whose cells are lists. Each item is a label, as if it had a column of its own.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/rows/row_source.h"

namespace tightfit {

// The names of the items, if the request's one label column is to be read as lists. `first_cells` are from its top.
std::optional<std::vector<std::string>> find_list(const TableRequest& request,
                                                  std::span<const std::string_view> first_cells);

// Adds a cell's items to the row of `labels` whose line is the last. Refuses any but a whole list of its width. A
// cell that is missing stands for all its items.
void append_list(std::string_view cell, const TableRequest& request, LabelCells& labels);

// y_0, y_1, ...
std::vector<std::string> numbered_names(std::string_view name, size_t count);
// Refuses --label-names unless they are `count` different ones. `owner` is what has so many labels.
void check_label_names(std::span<const std::string> names, size_t count, std::string_view owner);
// Refuses --label-names for labels that come in no list.
void require_list_for_names(const RowSource& source);

}  // namespace tightfit

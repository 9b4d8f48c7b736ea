// Rewrites label cells before they are read: missing labels are marked, and a ClassLabel's names may become numbers.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/label_cells.h"
#include "data/files/converted_tables.h"

namespace tightfit {

struct LabelSpelling {
  std::vector<std::string> missing;  // --missing-label
  // A single ClassLabel column is read as its numbers. Several columns always are.
  bool numbers_for_names = false;
};

LabelCells respelled(const LabelCells& labels, const LabelSpelling& spelling);

// Numbers match by value. A word such as NA also stands for an empty cell and for the other such words.
bool is_named_missing(std::string_view cell, std::span<const std::string> missing);

// Returns the classes that the file declares for the first label column, if it declares any.
std::optional<ConvertedTable::Classes> declared_classes(const LabelCells& labels);

}  // namespace tightfit

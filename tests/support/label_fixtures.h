#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/labels/targets.h"
#include "data/labels/task_inference.h"

namespace tightfit {

// The cells of "t.csv", in columns "y0", "y1", ..., from line 2.
inline LabelCells cells_of(const std::vector<std::string>& cells, size_t width = 1) {
  LabelCells labels = {.file = "t.csv"};
  for (size_t i = 0; i < width; ++i) labels.columns.push_back("y" + std::to_string(i));
  for (const std::string& cell : cells) labels.cells.push_back(cell);
  for (size_t row = 0; row < cells.size() / width; ++row) labels.lines.push_back(static_cast<int64_t>(row) + 2);
  return labels;
}

inline std::unique_ptr<LabelSpool> spool_of(const std::vector<std::string>& cells, size_t width = 1) {
  auto labels = std::make_unique<LabelSpool>();
  labels->append(cells_of(cells, width));
  return labels;
}

inline Targets targets_of(const std::vector<std::string>& cells, size_t width = 1, std::optional<TaskKind> task = {},
                          std::string_view positive = "") {
  const auto labels = spool_of(cells, width);
  Targets targets(infer_task(*labels, {task, std::string(positive)}).scheme);
  targets.append(*labels);
  return targets;
}

}  // namespace tightfit
